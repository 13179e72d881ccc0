from playwright.sync_api import expect


def body_examples(operation):
    media = operation.get("requestBody", {}).get("content", {})
    return list(media.get("application/json", {}).get("examples", {}))


def test_each_example_succeeds_going_down_the_page(visit, start_server):
    server = start_server()
    paths = server.client.get("/openapi.json").json()["paths"]
    page = visit(server, "/docs")
    blocks = page.locator(".opblock")
    expect(blocks).to_have_count(sum(map(len, paths.values())))

    for block in blocks.all():
        method = block.locator(".opblock-summary-method").inner_text()
        path = block.locator(".opblock-summary-path").get_attribute("data-path")
        toggle = block.locator(".opblock-summary-control")
        toggle.dispatch_event("click")
        block.locator(".try-out__btn").dispatch_event("click")
        for example in body_examples(paths[path][method.lower()]) or [None]:
            if example:
                block.locator(
                    ".opblock-section-request-body .examples-select select"
                ).select_option(example)
            with page.expect_response(
                lambda answer: answer.request.resource_type == "fetch"
            ) as sent:
                block.locator(".execute").dispatch_event("click")
            assert sent.value.ok, f"{method} {path} {example}: {sent.value.text()}"
            status = block.locator(".live-responses-table .response .response-col_status")
            expect(status).to_have_text(str(sent.value.status))
        toggle.dispatch_event("click")
