#include <heed/core/detail/hdf5.hpp>
#include <limits>

namespace heed::detail::hdf5 {
namespace {

Sink* sink_to_open = nullptr;

struct OpenSink : H5FD_t {
  Sink* sink;
  haddr_t end;
};

herr_t attempt(H5FD_t* file, const auto& action) {
  Sink& sink = *static_cast<OpenSink*>(file)->sink;
  try {
    if (!sink.failure) action(sink.output);
  } catch (...) {
    sink.failure = std::current_exception();
  }
  return 0;
}

H5FD_class_t sink_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 499;  // from the range for private use
#endif
  driver.name = "heed";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = [](const char*, unsigned, hid_t, haddr_t) -> H5FD_t* {
    return new (std::nothrow) OpenSink{{}, sink_to_open, 0};
  };
  driver.close = [](H5FD_t* file) -> herr_t {
    attempt(file, [&](const AtomicFile& output) { output.resize(static_cast<OpenSink*>(file)->end); });
    delete static_cast<OpenSink*>(file);
    return 0;
  };
  driver.query = [](const H5FD_t*, unsigned long* features) -> herr_t {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
  };
  driver.get_eoa =
      driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const OpenSink*>(file)->end; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) -> herr_t {
    static_cast<OpenSink*>(file)->end = end;
    return 0;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, void* bytes) {
    return attempt(file,
                   [&](const AtomicFile& output) { output.read({static_cast<char*>(bytes), size}, offset); });
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, const void* bytes) {
    return attempt(file, [&](const AtomicFile& output) {
      output.write({static_cast<const char*>(bytes), size}, offset);
    });
  };
  return driver;
}

}  // namespace

Handle Sink::access() {
  static const H5FD_class_t driver = sink_driver();
  sink_to_open = this;
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_driver(properties, Handle(H5FDregister(&driver)), nullptr));
  // Nothing may leave the cache: after a failed write, HDF5 would read back what never reached the disk.
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(properties, &cache));
  cache.evictions_enabled = false;
  cache.incr_mode = H5C_incr__off;
  cache.flash_incr_mode = H5C_flash_incr__off;
  cache.decr_mode = H5C_decr__off;
  check(H5Pset_mdc_config(properties, &cache));
  return properties;
}

}  // namespace heed::detail::hdf5
