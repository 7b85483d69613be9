-- A device for `frtune predict --ceilings`: an NVIDIA A100 80GB SXM. Rates are per second.
-- The peaks are its data sheet's. The bandwidths are guesses at what can be sustained, somewhat
-- under the nominal 2039 GB/s of its memory and 32 GB/s of PCIe 4.0.
return {
  name = "A100 (data sheet)",
  backend = "cuda",
  capability = 80,
  units = 108,
  memory = { copy = 1.75e12, capacity = 80e9 },
  f64 = { fma = 9.7e12, tensor = 19.5e12 },
  f32 = { fma = 19.5e12 },
  launch = 4e-6,
  bus = { pinned = 25e9, pageable = 12e9, latency = 8e-6 },
}
