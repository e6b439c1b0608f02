"""The console's pages, as a person clicks through them."""

import pytest
from console_support import TENANTS, open_classifier, scores_of, start_job
from playwright.sync_api import Error, expect
from servers import until

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1.jobs_pb2 import Job

MARKUP = "<img src=x onerror=alert(1)>&amp;\"'{a|b}"


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def figure(page, label):
    return (
        page.locator(".figures > div").filter(has=page.get_by_text(label, exact=True)).locator("dd")
    )


def series(page, chart):
    """Returns the points that the chart with this label has, by the name of their series."""
    element = page.get_by_role("img", name=chart)
    element.locator("canvas").wait_for()
    found = element.evaluate("chart => echarts.getInstanceByDom(chart).getOption().series")
    return {each["name"]: each["data"] for each in found}


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_a_new_server_says_what_to_do_and_a_stopped_one_is_reported(serve, visit):
    server = serve()
    page = visit(server)
    main = page.get_by_role("main")
    expect(main).to_contain_text("No model is served")
    for name, text in [
        ("Jobs", "There are no jobs"),
        ("Sessions", "No session is open"),
        ("Devices", "/device:CPU:0"),
        ("Tenants", "default"),
    ]:
        go(page, name)
        expect(main).to_contain_text(text)
    for fragment, text in [("#model?name=%", "No model of this name"), ("#job", "there is no job")]:
        expect(visit(server, fragment).get_by_role("alert")).to_contain_text(text)
    go(page, "Sessions")
    with tw.Session(server.target, name="later"):
        expect(page.get_by_role("cell", name="later")).to_be_visible()
    assert server.stop() == 0
    expect(page.get_by_role("alert")).to_have_text("The server does not answer.")


def test_a_model_that_does_not_load_says_why(serve, visit, tmp_path):
    (tmp_path / "models").mkdir()
    server = serve(f"--model_repository={tmp_path}/models")
    (tmp_path / "models/broken/1").mkdir(parents=True)
    (tmp_path / "models/broken/1/model.onnx").write_text("no model")
    assert server.http("/v2/repository/models/broken/load", {})[0] != 200
    page = visit(server)
    expect(page.get_by_role("row", name="broken")).to_contain_text("not loaded")
    go(page, "broken")
    expect(page.get_by_role("alert")).to_contain_text("Version 1 did not load")


def test_a_model_is_tried_counted_profiled_and_drawn(serve, visit):
    server = serve()
    with open_classifier(server, "net"):
        page = visit(server)
        go(page, "net")
        expect(page.get_by_role("region", name="Signature")).to_contain_text("float32[?, 4]")
        page.get_by_label("x", exact=True).fill("1, 2, 3, 4")
        page.get_by_role("button", name="Run").click()
        scores = scores_of([1, 2, 3, 4])
        likeliest = page.get_by_role("region", name="Try it").locator("tbody tr").first
        expect(likeliest.get_by_role("cell")).to_have_text(
            [f"{scores.argmax()}", f"{scores.max():.1%}"]
        )

        expect(figure(page, "Calls")).to_have_text("1")
        assert sum(series(page, "Calls by latency")["calls"]) == 1
        assert series(page, "Runs by batch size")["runs"][:2] == [1, 0]
        page.get_by_role("button", name="Profile").click()
        expect(page.get_by_role("region", name="Profile")).to_contain_text("hidden/product")

        graph = page.get_by_role("region", name="Graph")
        titles = graph.locator("text:not(.detail)")
        expect(titles).to_have_text(["x", "hidden", "logits", "softmax", "scores"])
        graph.get_by_role("button", name="hidden").click()
        expect(titles).to_have_text(
            ["x", "hidden/product", "hidden/tanh", "logits", "softmax", "scores"]
        )
        expect(graph.locator("path")).to_have_count(5)


def test_a_graph_without_scopes_is_layered_by_its_weights(serve, visit):
    server = serve()
    with tw.Graph().as_default(), tw.Session(server.target) as session:
        y = x = ops.placeholder("float32", shape=[None])
        for block in range(3):
            for part in ("up", "down"):
                y = ops.tanh(y) * tw.Variable(1.0, name=f"encoder.layer.{block}.{part}.weight")
        session.initialize()
        session.publish("flat", signatures={"serving_default": ({"x": x}, {"y": y})})
        layers = visit(server, "#model?name=flat").locator(".layer text:not(.detail)")
        expect(layers).to_have_text([f"encoder/layer.{block}" for block in range(3)])


def test_a_job_is_followed_and_cancelled(serve, visit):
    server = serve()
    with open_classifier(server, "net") as session:
        start_job(session, "long")
        page = visit(server, "#jobs")
        go(page, "long")
        first = series(page, "loss by step")["training"][-1][0]
        until(lambda: series(page, "loss by step")["training"][-1][0] > first)
        page.emulate_media(color_scheme="dark")
        page.get_by_role("img", name="loss by step").hover()

        cancel = page.get_by_role("button", name="Cancel the job")
        page.once("dialog", lambda dialog: dialog.dismiss())
        cancel.click()
        assert session.get_job("long").state == Job.RUNNING
        page.once("dialog", lambda dialog: dialog.accept())
        cancel.click()
        expect(page.locator(".badge")).to_have_text("cancelled")
        expect(cancel).to_be_hidden()
        assert session.get_job("long").state == Job.CANCELLED


def test_a_jobs_curves_are_its_history(serve, visit):
    server = serve()
    with open_classifier(server, "net") as session:
        start_job(session, "short", epochs=3)
        session.wait_for_job("short")
        job = session.get_job("short")
        page = visit(server, "#job?name=short")
        losses, accuracies = series(page, "loss by step"), series(page, "accuracy by step")
    histories = {"training": job.training_history, "validation": job.validation_history}
    assert [len(history) for history in histories.values()] == [24, 3]
    for name, history in histories.items():
        assert losses[name] == [[point.step, point.loss] for point in history]
        assert accuracies[name] == [[point.step, point.metrics["accuracy"]] for point in history]


def test_each_tenant_signs_in_to_its_own(serve, visit, tmp_path):
    (tmp_path / "tenants").write_text(TENANTS)
    server = serve(f"--tenants_file={tmp_path}/tenants")
    with (
        open_classifier(server, "private", "lab-token"),
        open_classifier(server, "lent", "lab-token", shared_with="shop"),
    ):
        page = visit(server)
        names = page.locator("tbody td:first-child")
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")
        sign_in(page, " shop-token ")
        expect(names).to_have_text(["lent@lab"])
        go(page, "lent@lab")
        expect(page.get_by_role("region", name="Graph")).to_contain_text("only its owner")
        go(page, "Tenants")
        expect(names).to_have_text(["shop"])
        page.get_by_role("button", name="Sign out").click()
        sign_in(page, "root-token")
        expect(names).to_have_text(["lab", "shop", "root"])
        assert set(series(page, "Requests per second")) == {"lab", "root", "shop"}


def test_text_stays_text(serve, visit):
    server = serve()
    with tw.Graph().as_default(), tw.Session(server.target) as session:
        text = ops.placeholder("string", shape=[None])
        session.publish("echo", signatures={MARKUP: ({MARKUP: text}, {MARKUP: ops.identity(text)})})
        page = visit(server)
        expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
        go(page, "echo")
        page.get_by_role("combobox").select_option("Text")
        page.get_by_role("textbox").fill(MARKUP + "é\n😀")
        page.get_by_role("button", name="Run").click()
        expect(page.locator("pre")).to_have_text(MARKUP + "é\n😀")
        expect(page.locator(".box title").first).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        visit(server, f"#job?name={MARKUP.replace('&', '%26')}")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect(page.get_by_role("alert")).to_contain_text("<img src=x")
        expect(page.locator("main img")).to_have_count(0)


def test_the_browser_enforces_the_policy(serve, browser):
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{serve().rest_port}/")
    expect(page.get_by_role("heading", level=1)).to_have_text("Models")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    page.close()
