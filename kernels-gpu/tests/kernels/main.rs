//! Each family against an independent host version, on `Device::best()`.

mod nbody;
