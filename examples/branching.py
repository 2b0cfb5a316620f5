"""A child stands in the road. How hard must the ego brake? Each try starts from the same moment."""

import math

from awsim_py import Command, Gear, Simulator

with Simulator({"ego.driver": "commands", "traffic.npcs": 10}, seed=1) as simulator:
    pose = simulator.snapshot.ego.pose
    x, y, _ = pose.position + 25 * pose.rotation[:, 0]
    here = simulator.map.nearest_lane(x, y, pose.yaw)
    simulator.spawn("pedestrian", x, y, here.yaw + math.pi / 2, size=(0.5, 0.4, 1.2), name="child")
    simulator.move("ego", speed=here.lane.speed_limit)
    moment = simulator.save()

    for braking in (1, 2, 4, 6):
        simulator.restore(moment)
        now = simulator.step(Command(acceleration=-braking, gear=Gear.DRIVE), seconds=6)
        if simulator.collisions:
            first = simulator.collisions[0]
            print(f"At {braking} m/s²: hits {first.what} after {first.time_s:.1f} s")
        else:
            metres = math.dist(now.ego.pose.position, pose.position)
            print(f"At {braking} m/s²: stops after {metres:.1f} m")
