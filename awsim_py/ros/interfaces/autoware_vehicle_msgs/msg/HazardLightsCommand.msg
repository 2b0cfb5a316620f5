uint8 NO_COMMAND=0
uint8 DISABLE=1
uint8 ENABLE=2

builtin_interfaces/Time stamp
uint8 command
