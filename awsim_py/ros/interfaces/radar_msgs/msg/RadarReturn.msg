float32 range
float32 azimuth
float32 elevation
float32 doppler_velocity
float32 amplitude
