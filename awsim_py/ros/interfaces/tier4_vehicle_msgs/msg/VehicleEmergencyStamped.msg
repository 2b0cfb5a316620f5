builtin_interfaces/Time stamp
bool emergency
