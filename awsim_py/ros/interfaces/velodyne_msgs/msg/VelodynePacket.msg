builtin_interfaces/Time stamp
uint8[1206] data
