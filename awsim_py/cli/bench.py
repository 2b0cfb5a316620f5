"""`bench`: prints each benchmark beside its peer."""

from awsim_py.benchmarks import traffic
from awsim_py.cli.console import results


def print_traffic() -> None:
    own_costs = []
    for vehicles, side in traffic.GRIDS.items():
        ours, peer = traffic.measure(vehicles, side)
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
