import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import tensorweir.v1.Graph.AttrValue;
import tensorweir.v1.Graph.GraphDef;
import tensorweir.v1.Graph.NodeDef;
import tensorweir.v1.GraphServiceGrpc;
import tensorweir.v1.GraphServiceGrpc.GraphServiceBlockingStub;
import tensorweir.v1.Session.CloseSessionRequest;
import tensorweir.v1.Session.CreateSessionRequest;
import tensorweir.v1.Session.RunChunk;
import tensorweir.v1.Session.RunRequest;
import tensorweir.v1.TensorOuterClass.DataType;
import tensorweir.v1.TensorOuterClass.OutputPart;
import tensorweir.v1.TensorOuterClass.Tensor;
import tensorweir.v1.Training.MinimizeRequest;
import tensorweir.v1.Training.Optimizer;
import tensorweir.v1.Variables.InitializeVariablesRequest;

/** Fits a line with nothing but generated stubs. docs/stubs.md says how to build it. */
public final class Line {
  private Line() {}

  private static NodeDef.Builder node(String name, String op, String... inputs) {
    return NodeDef.newBuilder().setName(name).setOp(op).addAllInput(List.of(inputs));
  }

  private static Tensor vector(Double... values) {
    return Tensor.newBuilder().addShape(values.length).addAllValues(List.of(values)).build();
  }

  private static GraphDef graph() {
    AttrValue float32 = AttrValue.newBuilder().setType(DataType.DT_FLOAT).build();
    AttrValue zeros = AttrValue.newBuilder().setText("zeros").build();
    return GraphDef.newBuilder()
        .addNode(node("x", "Placeholder").putAttr("dtype", float32))
        .addNode(node("y", "Placeholder").putAttr("dtype", float32))
        .addNode(node("w", "DeclareVariable").putAttr("initializer", zeros))
        .addNode(node("b", "DeclareVariable").putAttr("initializer", zeros))
        .addNode(node("wx", "Mul", "w", "x"))
        .addNode(node("guess", "AddV2", "wx", "b"))
        .addNode(node("error", "Sub", "guess", "y"))
        .addNode(node("loss", "L2Loss", "error"))
        .build();
  }

  private static void train(GraphServiceBlockingStub server, String session) {
    MinimizeRequest.Builder minimize = MinimizeRequest.newBuilder().setSession(session);
    Optimizer.Sgd.Builder sgd = Optimizer.Sgd.newBuilder().setLearningRate(0.02);
    minimize.setLoss("loss").setOptimizer(Optimizer.newBuilder().setSgd(sgd));
    RunRequest.Builder step = RunRequest.newBuilder().setSession(session);
    step.addTargets(server.minimize(minimize.build()).getTrainOp());
    step.putFeeds("x", vector(0.0, 1.0, 2.0, 3.0, 4.0));
    step.putFeeds("y", vector(1.1, 2.9, 5.2, 6.8, 9.1));
    server.initializeVariables(InitializeVariablesRequest.newBuilder().setSession(session).build());
    for (int i = 0; i < 400; i++) {
      server.run(step.build());
    }
  }

  /** Uses RunChunked, whose messages stay under the limit of 4 MB however large the result is. */
  private static List<Double> guess(GraphServiceBlockingStub server, String session, Tensor x) {
    RunRequest request =
        RunRequest.newBuilder().setSession(session).putFeeds("x", x).addFetches("guess").build();
    List<Double> values = new ArrayList<>();
    for (Iterator<RunChunk> chunks = server.runChunked(request); chunks.hasNext();) {
      for (OutputPart part : chunks.next().getPartsList()) {
        values.addAll(part.getElements().getValuesList());
      }
    }
    return values;
  }

  public static void main(String[] args) {
    String target = args.length > 0 ? args[0] : "127.0.0.1:8500";
    ManagedChannel channel = ManagedChannelBuilder.forTarget(target).usePlaintext().build();
    GraphServiceBlockingStub server = GraphServiceGrpc.newBlockingStub(channel);
    CreateSessionRequest create = CreateSessionRequest.newBuilder().setGraph(graph()).build();
    String session = server.createSession(create).getSession();
    try {
      train(server, session);
      double guessed = guess(server, session, vector(10.0)).get(0);
      System.out.printf(Locale.ROOT, "Java: the guess for 10 is %.2f%n", guessed);
    } finally {
      server.closeSession(CloseSessionRequest.newBuilder().setSession(session).build());
      channel.shutdown();
    }
  }
}
