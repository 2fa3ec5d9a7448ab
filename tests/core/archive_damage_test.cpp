#include <hdf5.h>
#include <sys/stat.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <fstream>
#include <heed/core/archive.hpp>
#include <support/support.hpp>

#include "archive_samples.hpp"

// HDF5 1.10 loses 424 bytes whenever a header fails its checksum. LeakSanitizer asks for this name.
extern "C" const char*
__lsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
  return "leak:libhdf5";
}

BOOST_AUTO_TEST_SUITE(archive_damage)
using namespace heed;
using namespace heed::test;

/// Why read_archive refuses `file`, having checked that the message is one line that names it.
std::string refusal(const std::string& file) {
  const std::string error = error_of([&] { read_archive(file); });
  BOOST_REQUIRE_MESSAGE(error.starts_with(file + ": ") && !contains(error, "\n"), error);
  return error.substr(file.size() + 2);
}

std::string bytes_of(const Archive& archive) {
  const TemporaryFolder folder;
  write_archive(folder / "a.h5", archive);
  return read_file(folder / "a.h5");
}

/// The sample checkpoint after `change` has had its way with it through HDF5, which may leave identifiers
/// open.
std::string edited(const TemporaryFolder& folder, const std::function<void(hid_t file)>& change) {
  const std::string path = folder / "edited.h5";
  write_archive(path, sample_archive());
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, access);
  change(file);
  BOOST_REQUIRE(H5Fclose(file) >= 0);
  return path;
}

hid_t add_dataset(hid_t file, hsize_t size,
                  const std::function<void(hid_t creation, hid_t space)>& configure) {
  const hid_t space = H5Screate_simple(1, &size, nullptr);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  configure(creation, space);
  return H5Dcreate2(file, "added", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

BOOST_AUTO_TEST_CASE(a_truncated_file_is_refused) {
  const TemporaryFolder folder;
  const std::string bytes = bytes_of(sample_archive());
  const std::string file = folder.write("cut.h5", bytes);
  for (Index size = std::ssize(bytes) - 1; size >= 8; size -= size < 100 ? 1 : 13) {
    std::filesystem::resize_file(file, size);
    BOOST_TEST(contains(refusal(file), "cut short"));
  }
}

BOOST_AUTO_TEST_CASE(no_changed_byte_changes_what_is_read) {
  // More than eight attributes move out of the header, to structures of their own.
  Archive archive;
  for (char name = 'a'; name < 'j'; ++name) archive.set({&name, 1}, name == 'a' ? Archive::Value("text") : 1);
  archive.set("g/scalar", Tensor::scalar(2));
  archive.set("g/weight", scrambled_tensor({2, 3}));
  archive.set("words", std::vector<std::string>{"the", "zebra"});
  const std::string bytes = bytes_of(archive);
  const TemporaryFolder folder;
  const std::string file = folder.write("changed.h5", bytes);
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  int refused = 0;
  for (Index at = 0; at < std::ssize(bytes); ++at) {
    stream.seekp(at).put(static_cast<char>(bytes[at] ^ (1 << (at % 8)))).flush();
    const std::string error =
        error_of([&] { BOOST_TEST(same_contents(read_archive(file), archive), "byte " << at); });
    if (error.starts_with(file + ": ")) ++refused;  // else the byte was padding
    stream.seekp(at).put(bytes[at]).flush();
  }
  BOOST_TEST(refused > 2000);
}

BOOST_AUTO_TEST_CASE(a_changed_weight_word_or_setting_is_named) {
  Archive archive = sample_archive();
  archive.set("parameters/head/bias",
              Tensor({2}, {std::bit_cast<float>(0x41414141), std::bit_cast<float>(0x41414141)}));
  archive.set("config/long", std::string(50'000, '.') + "needle" + std::string(50'000, '.'));
  for (int i = 0; i < 20; ++i)
    archive.set("many/" + std::to_string(i), std::string(2040, '.') + (i == 9 ? "thimble" : ""));
  const TemporaryFolder folder;
  for (const auto& [content, path] : {std::pair("AAAAAAAA", "/parameters/head/bias"),
                                      {"zebra", "/vocabulary/words"},
                                      {"needle", "/config/long"},
                                      {"thimble", "/many"}}) {
    std::string bytes = bytes_of(archive);
    bytes.at(bytes.find(content)) ^= 1;
    BOOST_TEST(refusal(folder.write("changed.h5", bytes)).starts_with(path + std::string(" is damaged")));
  }
}

BOOST_AUTO_TEST_CASE(damage_that_fletcher32_cannot_see_is_caught) {
  const float marker = std::bit_cast<float>(0x41414141);
  Archive archive;
  archive.set("weight", Tensor({4}, {marker, marker, 0, 0}));
  const std::string bytes = bytes_of(archive);
  const std::size_t start = bytes.find("AAAAAAAA");
  const TemporaryFolder folder;
  const std::string expected = "/weight is damaged: its values fail their checksum";
  BOOST_TEST(refusal(folder.write("ones.h5", std::string(bytes).replace(start + 10, 2, "\xFF\xFF"))) ==
             expected);
  // The whole chunk: 7 bytes of zlib's headers, the values, and both checksums.
  BOOST_TEST(refusal(folder.write("wiped.h5", std::string(bytes).replace(start - 7, 31, 31, '\0'))) ==
             expected);
}

BOOST_AUTO_TEST_CASE(a_changed_byte_in_any_chunk_of_a_large_tensor_is_caught) {
  Archive archive;
  archive.set("table", scrambled_tensor({2003, 101}));
  const std::string bytes = bytes_of(archive);
  const TemporaryFolder folder;
  for (std::size_t at = 100'000; at < bytes.size(); at += 230'000) {
    std::string changed = bytes;
    changed[at] ^= 1;
    BOOST_TEST(contains(refusal(folder.write("changed.h5", changed)), "checksum"));
  }
}

BOOST_AUTO_TEST_CASE(what_is_not_a_checkpoint_gets_one_line) {
  const TemporaryFolder folder;
  BOOST_REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  BOOST_TEST(refusal(folder / "absent.h5") == "cannot be read: No such file or directory");
  BOOST_TEST(refusal(folder.path()) == "not a Heed checkpoint: it is a folder");
  BOOST_TEST(refusal(folder / "pipe") == "not a Heed checkpoint: it is not a regular file");
  BOOST_TEST(refusal(folder.write("empty.h5", "")) == "not a Heed checkpoint: it is empty");
  BOOST_TEST(refusal(folder.write("text.h5", "1 a fine film\n")) ==
             "not a Heed checkpoint: it is not an HDF5 file");
  BOOST_TEST(contains(refusal(edited(folder, [](hid_t file) { H5Adelete(file, "format"); })),
                      "an HDF5 file without"));
  BOOST_TEST(
      contains(refusal(edited(folder, [](hid_t file) { H5Adelete(file, "format_version"); })), "no valid"));

  const std::string newer = edited(folder, [](hid_t file) {
    const int version = 3;
    H5Awrite(H5Aopen(file, "format_version", H5P_DEFAULT), H5T_NATIVE_INT, &version);
    H5Lcreate_soft("/config", file, "allowed_by_then", H5P_DEFAULT, H5P_DEFAULT);
  });
  BOOST_TEST(refusal(newer) == "its format version is 3, and this Heed reads up to 2: use a newer Heed");
}

BOOST_AUTO_TEST_CASE(an_int8_matrix_needs_its_scales_and_sums_within_the_limit) {
  const TemporaryFolder folder;
  const auto with_matrix_of = [&](std::int8_t number) {
    return edited(folder, [&](hid_t file) {
      const std::array<hsize_t, 2> sizes{1, 2};
      const std::array numbers{number, number};
      const hid_t matrix = H5Dcreate2(file, "bytes", H5T_STD_I8LE, H5Screate_simple(2, sizes.data(), nullptr),
                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
      H5Dwrite(matrix, H5T_NATIVE_INT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data());
    });
  };
  BOOST_TEST(contains(refusal(with_matrix_of(64)), "/bytes is an int8 matrix without a float32 scale"));
  BOOST_TEST(contains(refusal(with_matrix_of(65)), "/bytes has int8 weights whose sums would overflow"));
}

BOOST_AUTO_TEST_CASE(links_and_values_in_other_files_are_refused_unopened) {
  const TemporaryFolder folder;
  const std::string other = folder / "other";
  const auto refusal_after = [&](const std::function<void(hid_t)>& change) {
    std::filesystem::remove(other);
    const std::string file = edited(folder, change);
    std::filesystem::remove(other);
    BOOST_REQUIRE(mkfifo(other.c_str(), 0600) == 0);  // whoever opened it would wait for ever
    return refusal(file);
  };
  const std::string link = "/added is a link, which a checkpoint may not hold";
  const std::string elsewhere = "/added keeps its values in another file, which a checkpoint may not do";
  BOOST_TEST(link == refusal_after([&](hid_t file) {
               H5Lcreate_external(other.c_str(), "/x", file, "added", H5P_DEFAULT, H5P_DEFAULT);
             }));
  BOOST_TEST(link == refusal_after([](hid_t file) {
               H5Lcreate_soft("/config", file, "added", H5P_DEFAULT, H5P_DEFAULT);
             }));
  BOOST_TEST(elsewhere == refusal_after([&](hid_t file) {
               add_dataset(file, 4,
                           [&](hid_t creation, hid_t) { H5Pset_external(creation, other.c_str(), 0, 16); });
             }));
  BOOST_TEST(elsewhere == refusal_after([&](hid_t file) {
               add_dataset(file, 4, [&](hid_t creation, hid_t space) {
                 H5Pset_virtual(creation, space, other.c_str(), "/x", space);
               });
             }));
  const std::string loop =
      refusal_after([](hid_t file) { H5Lcreate_hard(file, "/", file, "x", H5P_DEFAULT, H5P_DEFAULT); });
  BOOST_TEST(contains(loop, "in a loop of groups"));
}

BOOST_AUTO_TEST_CASE(declared_values_that_are_not_there_are_refused) {
  const TemporaryFolder folder;
  const auto chunked = [](hid_t creation, hid_t) {
    H5Pset_chunk(creation, 1, std::array<hsize_t, 1>{2}.data());
  };
  const auto contiguous = [](hid_t, hid_t) {};
  const std::string huge = "/added declares far more data than the file holds";
  const std::string missing = "/added is damaged: some of its values are missing";
  BOOST_TEST(huge == refusal(edited(folder, [&](hid_t file) { add_dataset(file, 1ULL << 42U, chunked); })));
  BOOST_TEST(huge ==
             refusal(edited(folder, [&](hid_t file) { add_dataset(file, 1ULL << 42U, contiguous); })));
  BOOST_TEST(missing == refusal(edited(folder, [&](hid_t file) { add_dataset(file, 4, contiguous); })));
  BOOST_TEST(missing == refusal(edited(folder, [&](hid_t file) {
               const hsize_t corner = 0;
               const std::array<float, 2> first_chunk{1, 2};
               H5Dwrite_chunk(add_dataset(file, 4, chunked), H5P_DEFAULT, 0, &corner, sizeof first_chunk,
                              first_chunk.data());
             })));
}

BOOST_AUTO_TEST_CASE(a_weight_that_hdf5_itself_rewrote_loads) {
  const TemporaryFolder folder;
  const std::vector<float> values{1, 2, 3, 4};
  const Archive archive = read_archive(edited(folder, [&](hid_t file) {
    for (const hid_t dataset :
         {H5Dopen2(file, "parameters/head/bias", H5P_DEFAULT), add_dataset(file, 4, [](hid_t, hid_t) {})}) {
      H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    }
  }));
  BOOST_TEST(std::ranges::equal(archive.tensor("parameters/head/bias").values(), std::span(values).first(2)));
  BOOST_TEST(std::ranges::equal(archive.tensor("added").values(), values));
}

BOOST_AUTO_TEST_CASE(the_programs_error_handler_is_silent_meanwhile_and_comes_back) {
  H5E_auto2_t usual = nullptr;
  void* usual_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
  int calls = 0;
  H5Eset_auto2(H5E_DEFAULT, [](hid_t, void* count) -> herr_t { return ++*static_cast<int*>(count); }, &calls);
  const TemporaryFolder folder;
  const std::string file = folder.write("text.h5", "text");
  refusal(file);
  BOOST_TEST(calls == 0);
  H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  BOOST_TEST(calls == 1);
  H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
}

BOOST_AUTO_TEST_SUITE_END()
