builtin_interfaces/Time stamp
uint8[1500] data
uint32 size
