// The ops that make iterators, name them by strings, and take their elements.

#include "core/ops/datasets/iterator.h"
#include "core/ops/datasets/journal.h"
#include "core/ops/support/containers.h"

namespace tensorweir::tf_data {
namespace {

absl::StatusOr<std::shared_ptr<Iterator>> IteratorIn(const Value& value) {
  RETURN_IF_ERROR(ObjectAs<Iterator>(value).status());
  return std::static_pointer_cast<Iterator>(value.object);
}

std::shared_ptr<Iterator> NamedBy(Lowering& l) {
  return IteratorTable::Of(l.session_state()).Find(l.node());
}

absl::Status LowerOneShot(Lowering& l) {
  return l.Compute([iterator = NamedBy(l)](HostCall& call) -> absl::Status {
    call.outputs[0].object = iterator;
    if (iterator->generation() > 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Element made, call.Call(call.attr<FunctionRef>("dataset_factory"), {}));
    ASSIGN_OR_RETURN(const std::unique_ptr<Cursor> cursor, Reader::Open(made));
    return iterator->Initialize(call, cursor->dataset, /*only_once=*/true);
  });
}

absl::Status MakeAnonymous(HostCall& call) {
  call.outputs[0].object = std::make_shared<Iterator>();
  // The deleter has nothing to do, since the last holder of an iterator frees it.
  if (call.outputs.size() > 1) call.outputs[1].object = std::make_shared<Optional>();
  return absl::OkStatus();
}

absl::Status LowerInitialize(Lowering& l) {
  return l.Compute([&state = l.session_state()](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(std::shared_ptr<Dataset> dataset, Dataset::In(call.inputs[0]));
    ASSIGN_OR_RETURN(const std::shared_ptr<Iterator> iterator, IteratorIn(call.inputs[1]));
    // The run that makes an anonymous iterator has the locks of all that it captured.
    if (!iterator->handle().empty()) AddCaptures(*dataset, state);
    return iterator->Initialize(call, std::move(dataset));
  });
}

// `give` sets the outputs from the next element, which is empty at the end.
OpDef::LowerRule Advancing(absl::Status (*give)(HostCall&, Element)) {
  return [give](Lowering& l) {
    return l.Compute([give, &files = l.files()](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(const std::shared_ptr<Iterator> iterator, IteratorIn(call.inputs[0]));
      const int64_t generation = iterator->generation();
      Reader reader(call, files);
      ASSIGN_OR_RETURN(Element element, iterator->Next(reader));
      Journal::Note(call.node, iterator, generation, element);
      if (!element.empty()) RETURN_IF_ERROR(CheckElement(call.node, element));
      return give(call, std::move(element));
    });
  };
}

absl::Status GiveComponents(HostCall& call, Element element) {
  if (element.empty()) return EndOfData();
  std::ranges::move(element, call.outputs.begin());
  return absl::OkStatus();
}

absl::Status GiveOptional(HostCall& call, Element element) {
  const auto optional = std::make_shared<Optional>();
  for (const Value& value : element) RETURN_IF_ERROR(optional->Admit(value));
  optional->items = std::move(element);
  call.outputs[0].object = optional;
  return absl::OkStatus();
}

absl::Status ToHandle(HostCall& call) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Iterator> iterator, IteratorIn(call.inputs[0]));
  REQUIRE(!iterator->handle().empty(), "an anonymous iterator has no string handle");
  return call.Set(Tensor::Of<std::string>({}, {iterator->handle()}));
}

absl::Status LowerFromHandle(Lowering& l) {
  return l.Compute([&table = IteratorTable::Of(l.session_state())](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(call.outputs[0].object,
                     table.FindByHandle(call.tensor(0).elements<std::string>()[0]));
    return absl::OkStatus();
  });
}

void DeclareMaking(OpRegistry& ops) {
  const auto add = [&](const std::string& signature) -> OpDef& {
    return WithElementTypes(ops.Add(signature)).Has(Effect::kReads).Shape(ScalarOutputs);
  };
  const auto named = [&](const char* name) -> OpDef& {
    return add(absl::StrCat(name, "() -> (handle: resource)"))
        .Optional("container", "")
        .Optional("shared_name", "");
  };
  for (const char* name : {"Iterator", "IteratorV2"}) {
    named(name)
        .Summary("An iterator of the session's, which MakeIterator gives a dataset.")
        .Lower([](Lowering& l) { return SetObject(l, NamedBy(l)); });
  }
  named("OneShotIterator")
      .Summary("An iterator of the session's, which makes one pass over the factory's dataset.")
      .Required<FunctionRef>("dataset_factory")
      .TakesObjects()
      .Waits()
      .Lower(LowerOneShot);
  for (const char* signature : {"AnonymousIterator() -> (handle: resource)",
                                "AnonymousIteratorV2() -> (handle: resource, deleter: variant)",
                                "AnonymousIteratorV3() -> (handle: resource)"})
    add(signature).Summary("A new iterator, which lasts for one run.").Lower(OnHost(MakeAnonymous));
  for (const char* name : {"IteratorFromStringHandle", "IteratorFromStringHandleV2"}) {
    add(absl::StrCat(name, "(string_handle: string) -> (resource_handle: resource)"))
        .Summary("The session's iterator that has this handle.")
        .Shape([](ShapeContext& c) -> absl::Status {
          RETURN_IF_ERROR(c.RequireRank(0, 0));
          return ScalarShape(c);
        })
        .Lower(LowerFromHandle);
  }
}

void Declare(OpRegistry& ops) {
  DeclareMaking(ops);
  // None of these counts as a write, since that would make a loop over a dataset seem to write all
  // the variables that it is given.
  const auto add = [&](const char* signature) -> OpDef& {
    return ops.Add(signature).TakesObjects().Has(Effect::kReads).Shape(ScalarOutputs).NoGradient();
  };
  add("MakeIterator(dataset: variant, iterator: resource)")
      .Summary("Starts the iterator on a new pass over the dataset.")
      .Waits()
      .Lower(LowerInitialize);
  add("DeleteIterator(handle: resource, deleter: variant)")
      .Summary("Nothing. An anonymous iterator is freed after its last use.")
      .Lower([](Lowering&) { return absl::OkStatus(); });
  add("IteratorToStringHandle(resource_handle: resource) -> (string_handle: string)")
      .Summary("A string that can be fed to choose this iterator.")
      .Lower(OnHost(ToHandle));
  for (const char* signature :
       {"IteratorGetNext(iterator: resource) -> (components: output_types)",
        "IteratorGetNextSync(iterator: resource) -> (components: output_types)"}) {
    WithElementTypes(add(signature), /*are_required=*/true)
        .Summary("The iterator's next element. OUT_OF_RANGE once it has no more.")
        .AdvancesIterator()
        .Shape(HintedShapes)
        .Lower(Advancing(GiveComponents));
  }
  WithElementTypes(add("IteratorGetNextAsOptional(iterator: resource) -> (optional: variant)"),
                   /*are_required=*/true)
      .Summary("An optional with the iterator's next element, if it has one.")
      .AdvancesIterator()
      .Lower(Advancing(GiveOptional));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
