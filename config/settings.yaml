# An example for `awsim_py run --config config/settings.yaml`. Every key is optional, and options
# on the command line win over this file. docs/settings.md lists all keys.

# map: ../my_map            # a map folder or .osm file, relative to this file
seed: 7                     # chooses the traffic and the noise

clock:
  fixed_timestep: 0.01      # s; no sensor can be faster than this step
  gate: exact               # or awsim, under which 30 Hz really is 25 Hz
  time_scale: 1             # or max

traffic:
  npcs: 30
  pedestrians: 20
  signals:
    walk_s: 10              # a shorter green than AWSIM's

ego:
  at_dead_end: stop         # or restart

frames:
  rear_imu_link: {parent: base_link, x: -0.5, z: 0.4}

sensors:
  camera:                   # one of the kit's sensors, changed
    width: 1280
    height: 720
  rear_imu:                 # a new sensor needs a kind, and a topic of its own
    kind: imu
    frame_id: rear_imu_link
    topic: /sensing/imu/rear/imu_raw
    output_hz: 100
