#include "grpcpp/create_channel.h"
#include "tensorweir/compat/master_service.grpc.pb.h"
#include "tensorweir/compat/master_service_alias.grpc.pb.h"
#include "tests/e2e/process.h"
#include "tests/support/proto.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;
using testing::HasSubstr;
using Stub = tensorflow::MasterService::Stub;

class Master : public testing::Test {
 protected:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const std::string& text) {
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = (stub.*method)(&context, Parse<Request>(text), &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<StatusCode>(status.error_code()), status.error_message());
  }

  // Returns the field that names the session in later requests.
  std::string Open(const std::string& config = "") {
    return "session_handle: '" +
           Must(Call(&Stub::CreateSession, "config {" + config + R"(} graph_def {
        node {name: "v" op: "VarHandleOp" attr {key: "dtype" value {type: DT_INT8}}}
        node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_INT8}}}
        node {name: "set" op: "AssignVariableOp" input: ["v", "x"]}
        node {name: "get" op: "ReadVariableOp" input: "v"}
        node {name: "unused" op: "NotAnOp"}})"))
               .session_handle() +
           "' ";
  }
  void Set(const std::string& session) {
    Must(Call(
        &Stub::RunStep,
        session + "target: 'set' feed {name: 'x:0' tensor {dtype: DT_INT8 tensor_content: 'A'}}"));
  }
  absl::StatusOr<compat::RunStepResponse> Get(const std::string& session) {
    return Call(&Stub::RunStep, session + "fetch: 'get:0'");
  }

  Daemon daemon;
  std::shared_ptr<grpc::Channel> channel =
      grpc::CreateChannel(daemon.address, grpc::InsecureChannelCredentials());
  Stub stub{channel};
};

TEST_F(Master, VariablesAreSharedUnlessIsolatedAndLastUntilReset) {
  const std::string first = Open();
  Set(first);
  Must(Call(&Stub::CloseSession, first));
  EXPECT_THAT(Get(first), Fails(StatusCode::kAborted, "no session"));
  const std::string second = Open();
  const compat::NamedTensorProto value = Must(Get(second)).tensor(0);
  EXPECT_EQ(value.name(), "get:0");
  EXPECT_EQ(value.tensor().tensor_content(), "A");
  EXPECT_THAT(Get(Open("isolate_session_state: true")),
              Fails(StatusCode::kFailedPrecondition, "uninitialized"));

  const client::Session native = Must(daemon.client.CreateSession(client::Graph()));
  Must(Call(&Stub::Reset, "container: 'other'"));
  EXPECT_THAT(Get(second), Fails(StatusCode::kAborted, "no session"));
  EXPECT_TRUE(Get(Open()).ok());
  Must(Call(&Stub::Reset, ""));
  EXPECT_THAT(Get(Open()), Fails(StatusCode::kFailedPrecondition, "uninitialized"));
  EXPECT_TRUE(native.Close().ok());
}

TEST_F(Master, ErrorsGoInTheBodyOnRequest) {
  const auto response =
      Must(Call(&Stub::RunStep, Open() + "target: 'unused' store_errors_in_response_body: true"));
  EXPECT_EQ(response.status_code(), grpc::UNIMPLEMENTED);
  EXPECT_THAT(response.status_error_message(), HasSubstr("{{node unused}}"));
}

TEST_F(Master, VersionsAndRequestIdsAreChecked) {
  const std::string session = Open();
  EXPECT_EQ(Must(Call(&Stub::ExtendSession, session + "graph_def {node {name: 'n' op: 'NoOp'}}"))
                .new_graph_version(),
            1);
  EXPECT_THAT(Call(&Stub::ExtendSession, session), Fails(StatusCode::kAborted, "version 1"));
  EXPECT_TRUE(Call(&Stub::RunStep, session + "target: 'n' request_id: -5").ok());
  EXPECT_THAT(Call(&Stub::RunStep, session + "target: 'n' request_id: -5"),
              Fails(StatusCode::kAborted, "received before"));
}

TEST_F(Master, AnswersUnderItsOtherNameToo) {
  grpc::ClientContext context;
  compat::ListDevicesResponse response;
  ASSERT_TRUE(
      tensorflow::grpc::MasterService::Stub(channel).ListDevices(&context, {}, &response).ok());
  EXPECT_EQ(response.local_device(0).name(), "/job:localhost/replica:0/task:0/device:CPU:0");
}

TEST_F(Master, CallablesArePositionalAndEndWhenReleased) {
  const std::string session = Open();
  const auto make = [&](const std::string& options) {
    return absl::StrCat(
        session, "handle: ",
        Must(Call(&Stub::MakeCallable, session + "options {" + options + "}")).handle());
  };
  const std::string set = make("feed: 'x:0' target: 'set'");
  const std::string get = make("fetch: 'get:0'");
  EXPECT_THAT(Call(&Stub::RunCallable, set), IsInvalid("takes 1 feeds, not 0"));
  Must(Call(&Stub::RunCallable, set + " feed {dtype: DT_INT8 tensor_content: 'B'}"));
  EXPECT_EQ(Must(Call(&Stub::RunCallable, get)).fetch(0).tensor_content(), "B");
  Must(Call(&Stub::ReleaseCallable, get));
  EXPECT_THAT(Call(&Stub::RunCallable, get), IsInvalid("no callable"));
}

TEST_F(Master, APartialRunEndsWhenAllOfItHasRun) {
  const std::string session = Open();
  const std::string part =
      session + "partial_run_handle: '" +
      Must(Call(&Stub::PartialRunSetup, session + "feed: 'x:0' target: 'set' fetch: 'get:0'"))
          .partial_run_handle() +
      "' ";
  Set(part);
  EXPECT_EQ(Must(Get(part)).tensor(0).tensor().tensor_content(), "A");
  EXPECT_THAT(Get(part), IsInvalid("no partial run"));
}

}  // namespace
}  // namespace tensorweir::test
