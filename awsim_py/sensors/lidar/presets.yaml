# LiDAR presets: AWSIM's, then others. Angles are in degrees, and beams are listed by channel.
#
#   elevations   runs of [first, last, beams], or single angles
#   azimuths     each beam's offset, clockwise, singly or as a repeated group; the list repeats
#   firing       beams fire in this many groups, one after another, or in this listed order
#   burst        the share of a column's time from its first group to its last
#   duty         the share of the period that a sweep takes
#   nod, turns   in each sweep the beams rise and fall between these angles, and spin this often
#   approximate  only the limits of the real table are known here
RangeMeter:
  {elevations: [0], first_channel: 1, columns: 1, span: [0, 0], range_m: [0.1, 40]}
SickMRS6000:
  elevations: [[15, -0.8125, 24]]
  first_channel: 1
  columns: 924
  span: [-120, 120]
  duty: 0.6667
  range_m: [0.1, 40]
VelodyneVLP16:
  elevations: [[-15, 15, 16]]
  firing: [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]
  burst: 0.625
  range_m: [0.1, 100]
VelodyneVLP32C:
  elevations: [-25, -1, -1.667, -15.639, -11.31, 0, -0.667, -8.843, -7.254, 0.333, -0.333, -6.148,
    -5.333, 1.333, 0.667, -4, -4.667, 1.667, 1, -3.667, -3.333, 3.333, 2.333, -2.667, -3, 7, 4.667,
    -2.333, -2, 15, 10.333, -1.333]
  azimuths: [1.4, -4.2, 1.4, -1.4, 1.4, -1.4, 4.2, -1.4, 1.4, -4.2, 1.4, -1.4, 4.2, -1.4, 4.2, -1.4,
    1.4, -4.2, 1.4, -4.2, 4.2, -1.4, 1.4, -1.4, 1.4, -1.4, 1.4, -4.2, 4.2, -1.4, 1.4, -1.4]
  first_channel: 1
  firing: 16
  burst: 0.625
  range_m: [0.1, 200]
VelodyneVLS128:
  elevations: [-25, -19.6, -16, -13.6, -11.7, -10.3, [-9.2, -6.9, 5], [-6.53, 5.35, 109], 5.9, 6.5,
    7.2, 8.4, 9.7, 11.7, 13.3, 15]
  azimuths: [6.354, 4.548, 2.732, 0.911, -0.911, -2.732, -4.548, -6.354]
  firing: 16
  burst: 0.839
  range_m: [0.1, 300]
  approximate: true
HesaiPandar40P:
  elevations: [-25, -19, [-14, -7, 8], [-6, 2, 25], 3, 5, 8, 11, 15]
  azimuths: [{times: 11, of: [-1.042]}, {times: 8, of: [-5.208, 3.125, -1.042]},
    {times: 5, of: [-1.042]}]
  first_channel: 1
  firing: 40
  burst: 0.919
  range_m: [0.1, 200]
HesaiPandarQT:
  elevations: [[-52.121, -30, 12], [-28.2, 28.2, 40], [30, 52.133, 12]]
  azimuths: [8.736, -8.736]
  first_channel: 1
  columns: 600
  firing: 64
  burst: 0.805
  range_m: [0.1, 20]
  approximate: true
HesaiPandarXT32:
  elevations: [[15, -16, 32]]
  first_channel: 1
  columns: 2000
  firing: 32
  burst: 0.937
  range_m: [0.05, 120]
HesaiAT128E2X:
  elevations: [[-12.47, 12.93, 128]]
  azimuths: [{times: 8, of: [0.65, -2.4]}, {times: 8, of: [-0.65, 2.4]}]
  columns: 600
  span: [-60, 60]
  duty: 0.25
  firing: 16
  burst: 0.358
  range_m: [0.5, 200]
HesaiQT128C2X:
  elevations: [[-52.627, -30, 22], [-29.3, 29.3, 84], [30, 52.627, 22]]
  azimuths: [10.1, -10.1]
  columns: 450
  firing: 32
  burst: 0.95
  range_m: [0.05, 20]
  approximate: true
HesaiPandar128E4X:
  elevations: [-24.765, [-24, -6.5, 36], [-6, 2, 65], [2.5, 13, 24], 14, 14.985]
  azimuths: [4.588, 1.529, -1.529, -4.588]
  firing: 16
  burst: 0.869
  range_m: [0.3, 200]
  approximate: true
OusterOS1_64: &ouster
  elevations: [[16.352, -16.598, 64]]
  azimuths: [3.313, 1.104, -1.104, -3.313]
  first_channel: 1
  columns: 1024
  range_m: [0.1, 120]
  approximate: true

VelodyneVLP16HiRes:
  elevations: [[-10, 10, 16]]
  firing: [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]
  burst: 0.625
  range_m: [0.1, 100]
VelodyneHDL32E: {elevations: [[-30.67, 10.67, 32]], columns: 2170, range_m: [0.1, 100]}
VelodyneHDL64E:
  elevations: [[-24.7, -8.9, 32], [-8.5, 2, 32]]
  columns: 2083
  range_m: [0.9, 120]
  approximate: true
HesaiPandar64:
  elevations: [15, 11, 8, 5, 3, [2, -6, 49], [-7, -14, 8], -19, -25]
  azimuths: [{times: 6, of: [-1.042]},
    {times: 8, of: [1.042, 3.125, 5.208, -5.208, -3.125, -1.042]}, {times: 10, of: [-1.042]}]
  firing: 32
  burst: 0.919
  range_m: [0.3, 200]
HesaiPandarXT16:
  {elevations: [[15, -15, 16]], columns: 2000, firing: 16, burst: 0.907, range_m: [0.05, 120]}
HesaiPandarXT32M:
  {elevations: [[19.5, -20.8, 32]], columns: 2000, firing: 16, burst: 0.907, range_m: [0.5, 300]}
OusterOS0_32: {<<: *ouster, elevations: [[45, -45, 32]], range_m: [0.1, 50]}
OusterOS0_64: {<<: *ouster, elevations: [[45, -45, 64]], range_m: [0.1, 50]}
OusterOS0_128: {<<: *ouster, elevations: [[45, -45, 128]], first_channel: 0, range_m: [0.1, 50]}
OusterOS1_32: {<<: *ouster, elevations: [[22.5, -22.5, 32]]}
OusterOS1_128: {<<: *ouster, elevations: [[22.5, -22.5, 128]], first_channel: 0}
OusterOS2_32: {<<: *ouster, elevations: [[11.25, -11.25, 32]], range_m: [0.1, 240]}
OusterOS2_64: {<<: *ouster, elevations: [[11.25, -11.25, 64]], range_m: [0.1, 240]}
OusterOS2_128:
  {<<: *ouster, elevations: [[11.25, -11.25, 128]], first_channel: 0, range_m: [0.1, 240]}
OusterOSDome: {<<: *ouster, elevations: [[89, 0, 128]], first_channel: 0, range_m: [0.1, 45]}
RoboSenseRS16: {elevations: [[-15, 15, 16]], range_m: [0.4, 150]}
RoboSenseRS32:
  elevations: [-25, -14.638, -10.281, -7.91, -6.424, -5.407, [-4.667, 1.667, 20], 2.333, 3.333,
    4.667, 7, 10.333, 15]
  range_m: [0.4, 200]
  approximate: true
RoboSenseHelios16: {elevations: [[-15, 15, 16]], range_m: [0.2, 150]}
RoboSenseHelios: {elevations: [[-55, -10, 16], [-8, 15, 16]], range_m: [0.2, 150], approximate: true}
RoboSenseHelios1615: {elevations: [[-16, 15, 32]], range_m: [0.2, 150]}
RoboSenseBpearl: {elevations: [[2.3125, 89.5, 32]], range_m: [0.1, 30]}
RoboSenseRuby:
  elevations: [[-25, -7, 12], [-6.5, 4, 106], [4.5, 15, 10]]
  range_m: [0.4, 250]
  approximate: true
QuanergyM8: {elevations: [[-18.25, 3.2, 8]], columns: 5400, range_m: [0.5, 150], approximate: true}
SeyondFalcon:
  {elevations: [[-12.5, 12.5, 128]], columns: 667, span: [-60, 60], range_m: [2, 250], approximate: true}
LivoxHorizon:
  elevations: [[-12.55, 12.55, 64]]
  columns: 375
  span: [-40.85, 40.85]
  range_m: [0.5, 260]
  approximate: true
LivoxMid360: {elevations: [[-7, 52, 40]], columns: 500, range_m: [0.1, 70], approximate: true}
LivoxMid360NonRepeating:
  elevations: [[-1.2, 1.2, 4]]
  columns: 5000
  nod: [-5.8, 50.8]
  turns: 18.381966011 # 20 less the golden ratio, which spreads the sweeps most evenly
  range_m: [0.1, 70]
