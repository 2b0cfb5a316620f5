# Two small cameras, one ahead and one behind. They are slow, so that no two pictures are alike.
frames:
  front: {x: 1.7, z: 1.5, roll_rad: -1.5708, yaw_rad: -1.5708}
  back: {z: 1.5, roll_rad: -1.5708, yaw_rad: 1.5708}

sensors:
  front: &camera
    kind: camera
    frame_id: front
    namespace: /sensing/camera/front
    output_hz: 2
    width: 256
    height: 96
    horizontal_fov_deg: 65
  back: {<<: *camera, frame_id: back, namespace: /sensing/camera/back}
