"""The part of scenario_simulator_v2's protocol that is used here, as of its version 25.

Only fields' numbers and types travel, so those are all that must match. Protobuf passes over the
fields that are not listed, and keeps them in a message that is copied.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message = Any

_CALLS = {
    "initialize": (1, "Initialize"),
    "update_frame": (2, "Frame"),
    "spawn_vehicle": (3, "SpawnVehicle"),
    "spawn_pedestrian": (4, "SpawnOther"),
    "spawn_object": (5, "SpawnOther"),
    "despawn": (6, "Despawn"),
    "update_entities": (7, "Entities"),
    "attach_lidar": (8, "Attach"),
    "attach_detection_sensor": (9, "Attach"),
    "attach_occupancy_grid": (10, "Attach"),
    "update_signals": (11, "Signals"),
    "attach_signal_detector": (13, "Attach"),
    "update_step_time": (14, "StepTime"),
    "attach_imu": (15, "Attach"),
}
"""A request holds one of these, and its response holds an `Answer` under the same number."""

_MESSAGES = {
    "Request": " ".join(f"{number}:{call}:{kind}" for call, (number, kind) in _CALLS.items()),
    "Response": " ".join(f"{number}:{call}:Answer" for call, (number, _) in _CALLS.items()),
    "Answer": "1:result:Result 2:entities:UpdatedEntity[]",
    "Result": "1:success:bool 2:description:string",
    "Initialize": "3:time_s:double 4:ros_time:Time 5:map_path:string",
    "Frame": "1:time_s:double 3:ros_time:Time",
    "StepTime": "1:step_s:double",
    "SpawnVehicle": "1:body:VehicleBody 2:is_ego:bool 3:asset:string 4:pose:Pose 5:speed:double",
    "SpawnOther": "1:body:OtherBody 2:asset:string 3:pose:Pose",
    "VehicleBody": "1:name:string 3:box:Box",
    "OtherBody": "1:name:string 2:box:Box",
    "Despawn": "1:name:string",
    "Entities": "1:entities:Entity[] 2:has_started:bool 3:overwrites_ego:bool",
    "Entity": "2:subtype:Subtype 4:name:string 5:motion:Motion 6:pose:Pose",
    "UpdatedEntity": "1:name:string 2:motion:Motion 3:pose:Pose",
    "Subtype": "1:value:int32",
    "Motion": "2:twist:Rates 3:acceleration:Rates",
    "Attach": "",
    "Signals": "1:heads:Head[]",
    "Head": "1:way:int32 2:bulbs:Bulb[] 3:lights:int32[]",
    "Bulb": "1:colour:int32 2:shape:int32 3:status:int32",
    "Time": "1:sec:int32 2:nanosec:uint32",
    "Box": "1:centre:Vector 2:size:Vector",
    "Pose": "1:position:Vector 2:orientation:Quaternion",
    "Rates": "1:linear:Vector 2:angular:Vector",
    "Vector": "1:x:double 2:y:double 3:z:double",
    "Quaternion": "1:x:double 2:y:double 3:z:double 4:w:double",
}
"""Each field is number:name:type, and [] marks a list. An enum travels as an int32."""


def _describe(file: Message, name: str, fields: str) -> None:
    message = file.message_type.add(name=name)
    for text in fields.split():
        number, field_name, kind = text.removesuffix("[]").split(":")
        field = message.field.add(name=field_name, number=int(number))
        field.label = field.LABEL_REPEATED if text.endswith("[]") else field.LABEL_OPTIONAL
        if kind in _MESSAGES:
            field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
        else:
            field.type = getattr(field, f"TYPE_{kind.upper()}")
    if name in ("Request", "Response"):
        message.oneof_decl.add(name="call")
        for field in message.field:
            field.oneof_index = 0


def _classes(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="wire", syntax="proto3")
    for name, fields in _MESSAGES.items():
        _describe(file, name, fields)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


Request, Response = _classes("Request", "Response")
