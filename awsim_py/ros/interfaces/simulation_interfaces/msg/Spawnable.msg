string uri
string description
Bounds spawn_bounds
