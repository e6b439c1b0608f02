// Lookup tables. One belongs to its container, as a variable does.

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files/files.h"
#include "core/ops/host/lookup_table.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// What stands in the place of a column's number.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

absl::Status LowerTable(Lowering& l) {
  ASSIGN_OR_RETURN(std::shared_ptr<LookupTable> empty, LookupTable::DeclaredBy(l.node()));
  const auto create = [&] { return empty; };
  const bool has_name =
      l.attr<bool>("use_node_name_sharing") || !l.attr<std::string>("shared_name").empty();
  return SetObject(l, has_name ? l.Shared(create) : l.State(create));
}

OpDef::LowerRule OnTable(absl::Status (*function)(LookupTable&, HostCall&)) {
  return OnHost([function](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(LookupTable * table, ObjectAs<LookupTable>(call.inputs[0]));
    return function(*table, call);
  });
}

absl::StatusOr<Tensor> ReadColumn(const HostCall& call, std::span<const std::string_view> lines,
                                  int64_t column, DType dtype) {
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({dtype, {std::ssize(lines)}}));
  REQUIRE(column != kLineNumber || kIndexTypes.contains(dtype), "a line's number is not a ", dtype);
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    Pacer::Count(Pacer::kLookup + std::ssize(lines[i]));
    std::string text = column == kLineNumber ? absl::StrCat(i + call.attr<int64_t>("offset"))
                                             : std::string(lines[i]);
    if (column >= 0) {
      const std::vector<std::string_view> fields =
          absl::StrSplit(lines[i], call.attr<std::string>("delimiter")[0]);
      REQUIRE(column < std::ssize(fields), "line ", i + 1, " has no column ", column, ": ",
              Quote(lines[i]));
      text = fields[column];
    }
    const bool is_valid = VisitElement(dtype, [&]<typename T>(const T&) {
      T& element = result.mutable_elements<T>()[i];
      if constexpr (std::is_same_v<T, std::string>)
        return element = text, true;
      else if constexpr (std::is_same_v<T, float>)
        return absl::SimpleAtof(text, &element);
      else if constexpr (std::is_same_v<T, double>)
        return absl::SimpleAtod(text, &element);
      else if constexpr (kIndexTypes.contains(DTypeOf<T>()))
        return absl::SimpleAtoi(text, &element);
      else
        return false;
    });
    REQUIRE(is_valid, "line ", i + 1, ": ", Quote(text), " is not a ", dtype);
  }
  return result;
}

absl::Status FillFromText(LookupTable& table, const HostCall& call, std::string_view text) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  for (std::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (const auto wanted = call.attr<int64_t>("vocab_size"); wanted >= 0) {
    REQUIRE(wanted <= std::ssize(lines), "it has ", lines.size(), " lines, but ", wanted,
            " are needed");
    lines.resize(wanted);
  }
  // Skipping one would change the numbers of the rest.
  const auto empty = std::ranges::find(lines, "");
  REQUIRE(empty == lines.end(), "line ", empty - lines.begin() + 1, " is empty");
  ASSIGN_OR_RETURN(const Tensor keys,
                   ReadColumn(call, lines, call.attr<int64_t>("key_index"), table.key_type()));
  ASSIGN_OR_RETURN(const Tensor values,
                   ReadColumn(call, lines, call.attr<int64_t>("value_index"), table.value_dtype()));
  return table.Fill(keys, values);
}

absl::Status LowerFromFile(Lowering& l) {
  return l.Compute([&files = l.files()](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(LookupTable * table, ObjectAs<LookupTable>(call.inputs[0]));
    const std::string& name = call.tensor(1).elements<std::string>()[0];
    ASSIGN_OR_RETURN(const std::string text, files.Read(name));
    return WithContext(FillFromText(*table, call, text), "file " + Quote(name));
  });
}

absl::Status Export(LookupTable& table, HostCall& call) {
  REQUIRE(table.key_type() == call.attr<DType>("Tkeys") &&
              table.value_dtype() == call.attr<DType>("Tvalues"),
          "the table maps ", table.key_type(), " to ", table.value_dtype());
  ASSIGN_OR_RETURN(std::tie(call.outputs[0].tensor, call.outputs[1].tensor), table.Export());
  return absl::OkStatus();
}

void DeclareTables(OpRegistry& ops) {
  const auto add = [&](const std::string& name) -> OpDef& {
    return ops.Add(name + "() -> (table_handle: resource)")
        .Optional("container", "")
        .Optional("shared_name", "")
        .Optional("use_node_name_sharing", false)
        .Type("key_dtype", LookupTable::kKeyTypes)
        .Type("value_dtype", kTensorTypes)
        .Has(Effect::kReads)
        .Shape(ScalarShape)
        .Lower(LowerTable);
  };
  add("HashTableV2").Summary("A handle to a lookup table that is filled once.");
  add("MutableHashTableV2").Summary("A handle to a lookup table that can change.");
  add("MutableHashTableOfTensorsV2")
      .Summary("A handle to a lookup table that can change, whose values have a shape.")
      .Optional("value_shape", PartialShape(Dims{}));
}

void DeclareUses(OpRegistry& ops) {
  const auto add = [&](const std::string& name, const std::string& rest) -> OpDef& {
    return ops.Add(name + "(table_handle: resource" + rest)
        .TakesObjects()
        .Has(Effect::kReads)
        .Shape(NoOutputs);
  };
  const auto typed = [&](const std::string& name, const std::string& rest, const char* keys = "Tin",
                         const char* values = "Tout") -> OpDef& {
    return add(name, rest).Type(keys, LookupTable::kKeyTypes).Type(values, kTensorTypes);
  };
  const auto fill = OnTable([](LookupTable& table, HostCall& call) {
    return table.Fill(call.tensor(1), call.tensor(2));
  });
  typed("InitializeTableV2", ", keys: Tkey, values: Tval)", "Tkey", "Tval")
      .Summary("Fills a table.")
      .Lower(fill);
  typed("LookupTableImportV2", ", keys: Tin, values: Tout)")
      .Summary("Replaces a table's entries.")
      .Lower(fill);
  add("InitializeTableFromTextFileV2", ", filename: string)")
      .Summary(
          "Fills a table from two columns of a file. Column -1 is a line's number, and -2 all of "
          "it.")
      .Required<int64_t>("key_index")
      .AtLeast(kWholeLine)
      .Required<int64_t>("value_index")
      .AtLeast(kWholeLine)
      .Optional("vocab_size", int64_t{-1})
      .Optional("delimiter", "\t")
      .Optional("offset", int64_t{0})
      .Waits()
      .Shape([](ShapeContext& c) -> absl::Status {
        REQUIRE(c.attr<std::string>("delimiter").size() == 1, "the delimiter must be one byte");
        return c.RequireRank(1, 0);
      })
      .Lower(LowerFromFile);
  typed("LookupTableInsertV2", ", keys: Tin, values: Tout)")
      .Summary("Adds or replaces entries of a table.")
      .Lower(OnTable([](LookupTable& table, HostCall& call) {
        return table.Insert(call.tensor(1), call.tensor(2));
      }));
  add("LookupTableRemoveV2", ", keys: Tin)")
      .Summary("Removes entries of a table.")
      .Type("Tin", LookupTable::kKeyTypes)
      .Lower(
          OnTable([](LookupTable& table, HostCall& call) { return table.Remove(call.tensor(1)); }));
  typed("LookupTableFindV2", ", keys: Tin, default_value: Tout) -> (values: Tout)")
      .Summary("The value of each key, or the default.")
      .NoGradient()
      .Batches({[](const BatchingContext& c) { return !c.is_batched(2); }})
      .Shape([](ShapeContext& c) {
        return c.SetShape(c.shape(2).rank() == 0 ? c.shape(1) : PartialShape());
      })
      .Lower(OnTable([](LookupTable& table, HostCall& call) -> absl::Status {
        ASSIGN_OR_RETURN(Tensor values, table.Find(call.tensor(1), call.tensor(2)));
        return call.Set(std::move(values));
      }));
  add("LookupTableSizeV2", ") -> (size: int64)")
      .Summary("How many entries a table has.")
      .Shape(ScalarShape)
      .Lower(OnTable([](LookupTable& table, HostCall& call) {
        return call.Set(Tensor::Of<int64_t>({}, {table.size()}));
      }));
  typed("LookupTableExportV2", ") -> (keys: Tkeys, values: Tvalues)", "Tkeys", "Tvalues")
      .Summary("All of a table's keys and values.")
      .Lower(OnTable(Export));
}

const OpFamily kTables(DeclareTables);
const OpFamily kUses(DeclareUses);

}  // namespace
}  // namespace tensorweir
