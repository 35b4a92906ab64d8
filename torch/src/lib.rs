//! Internal to hexzero: the network in libtorch, devices and GPU batching.
