#include "client/cli/dataset.h"

#include <zlib.h>

#include "tests/support/status.h"

namespace tensorweir::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

std::string Images(char count) {
  return "\0\0\x08\x03\0\0\0"s + count + "\0\0\0\1\0\0\0\2"s + std::string(2 * count, '\x7f');
}
std::string Labels(char count) { return "\0\0\x08\x01\0\0\0"s + count + std::string(count, '\4'); }

class Mnist : public testing::Test {
 protected:
  Mnist() {
    fs::remove_all(folder);
    fs::create_directories(folder);
    Write("train-images-idx3-ubyte.gz", Images(3));
    Write("train-labels-idx1-ubyte", Labels(3));
    Write("T10K-IMAGES.IDX3-UBYTE", Images(1));
    Write("emnist-test-labels-idx1-ubyte.gz", Labels(1));
  }
  void Write(const std::string& name, const std::string& bytes) {
    gzFile file = gzopen((folder / name).c_str(), name.ends_with(".gz") ? "wb" : "wbT");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
  }
  const fs::path folder = fs::path(testing::TempDir()) / "mnist";
};

TEST_F(Mnist, ReadsTheUsualNamesGzippedOrNot) {
  Write("train-images-idx3-ubyte", Images(3));  // Unpacked beside its archive.
  const cli::Dataset data = Must(cli::LoadMnist(folder));
  EXPECT_EQ(data.features, 2);
  EXPECT_EQ(data.classes, 5);
  EXPECT_THAT(data.train.labels, testing::ElementsAre(4, 4, 4));
  EXPECT_THAT(data.test.pixels, testing::ElementsAre(127, 127));
}

TEST_F(Mnist, NamesTheFileAndTheCause) {
  const std::string name = "train-labels-idx1-ubyte";
  for (const auto& [bytes, text] : {std::pair(Labels(3).substr(0, 9), name + " is cut short"),
                                    {Labels(3) + "x", "longer than its header"},
                                    {Images(3), "not an IDX file"},
                                    {"", "not an IDX file"},
                                    {Labels(0), "is empty"},
                                    {Labels(2), "3 train images but 2 labels"}}) {
    Write(name, bytes);
    EXPECT_THAT(cli::LoadMnist(folder), IsInvalid(text));
  }
  Write("other-" + name, Labels(3));
  EXPECT_THAT(cli::LoadMnist(folder), IsInvalid("could be meant"));
  EXPECT_THAT(cli::LoadMnist(folder / "absent"), Fails(absl::StatusCode::kNotFound, "cannot read"));
}

TEST(Digits, HoldsOutAFifth) {
  const cli::Dataset digits = cli::LoadDigits();
  EXPECT_EQ(digits.train.count(), 1437);
  EXPECT_EQ(digits.test.count(), 360);
  EXPECT_EQ(digits.test.pixels.size(), 360 * 64);
}

}  // namespace
}  // namespace tensorweir::test
