"""`bench`: prints each benchmark beside its peer."""

from awsim_py.benchmarks import camera, lidar, odometry, traffic
from awsim_py.cli.console import prepare_ros, results


def print_traffic() -> None:
    own_costs = []
    for ours, peer in traffic.measure():
        for figure in (ours, peer):
            results.print(
                f"{figure.simulator:<12} {figure.vehicles:>6} vehicles "
                f"at {figure.mean_speed * 3.6:.0f} km/h: "
                f"{figure.cpu_s * 1000:6.1f} ms of CPU per simulated second, "
                f"{1 / figure.cpu_s:.1f} times real time"
            )
        results.print(f"awsim_py takes {ours.cpu_s / peer.cpu_s:.2f} of SUMO's time.")
        own_costs.append(ours.cpu_s)
    results.print(f"Ten times the vehicles cost {own_costs[-1] / own_costs[0]:.1f} times as much.")


def print_lidar() -> None:
    for model, tracer in lidar.CASES:
        figure = lidar.measure(model, tracer)
        results.print(
            f"{model}, {figure.rays:,} rays, tracer {tracer}: "
            f"a whole scan takes {figure.whole_scan_s * 1000:.1f} ms of CPU, "
            f"{figure.whole_scan_s / figure.open3d_s:.2f} of Open3D's bare cast "
            f"({figure.open3d_s * 1000:.1f} ms). {figure.agreement:.3%} of ranges are within 1 cm."
        )
        if figure.mitsuba_s:
            results.print(
                f"  Mitsuba's bare cast takes {figure.mitsuba_s * 1000:.1f} ms, "
                f"{figure.mitsuba_s / figure.open3d_s:.2f} of Open3D's."
            )


def print_camera() -> None:
    for name, hour in camera.CASES.items():
        figure = camera.measure(hour)
        results.print(
            f"1080p with depth and ids, {name}: a frame takes {figure.frame_s * 1000:.1f} ms of "
            f"CPU, {figure.frame_s / figure.open3d_s:.3f} of Open3D's bare cast "
            f"({figure.open3d_s * 1000:.0f} ms)."
        )


def print_odometry() -> None:
    for seed in odometry.SEEDS:
        figure = odometry.measure(seed)
        results.print(
            f"KISS-ICP, seed {seed}: after {figure.driven_m:.0f} m it is "
            f"{figure.final_error_m:.2f} m off, "
            f"{figure.final_error_m / figure.driven_m:.2%} of the distance. "
            f"Its worst is {figure.worst_error_m:.2f} m."
        )


def print_recording() -> None:
    prepare_ros()
    from awsim_py.benchmarks import recording

    figure = recording.measure()
    results.print(
        f"record runs at {figure.real_time_factor:.1f} times real time. Its memory is "
        f"{figure.first_minute_mb:.0f} MB after 1 simulated minute, and "
        f"{figure.last_minute_mb:.0f} MB after {recording.MINUTES}."
    )
