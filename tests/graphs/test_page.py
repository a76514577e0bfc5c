from browser import chromium

from permbn import Graph

ODD = '</script><b id="odd">x'
GRAPH = Graph(
    nodes=["a", "b", ODD, "d"],
    directed=[("a", "b")],
    undirected=[("b", ODD), (ODD, "d")],
    edge_probabilities={("a", "b"): 0.99, ("b", ODD): 0.75, (ODD, "d"): 0.55, ("a", "d"): 0.3},
    strengths={("a", "b"): 0.05, ("b", ODD): -0.5, (ODD, "d"): 0.4},
    signs={("a", "b"): "+", ("b", ODD): "-", (ODD, "d"): "+"},
)


def test_the_page_in_a_browser(tmp_path):
    GRAPH.report(path := tmp_path / "g.html")
    with chromium(tmp_path / "profile") as browser:

        def seen(selector, what="id"):
            test = "e.getClientRects().length && getComputedStyle(e).opacity == 1"
            found = f"[...document.querySelectorAll('{selector}')].filter(e => {test})"
            return sorted(browser.value(f"{found}.map(e => e.{what})"))

        browser.open(path)
        assert seen(".edge") == ["e0-1", "e0-3", "e1-2", "e2-3"]
        # Page Up moves a slider by a tenth.
        browser.press("Tab", *["PageUp"] * 6)
        assert seen(".edge") == ["e0-1", "e1-2"]
        assert seen("#edges td:nth-child(2)", "textContent") == ["75%", "99%"]
        browser.press("Home", "Tab", "PageUp")
        assert seen(".edge") == ["e1-2", "e2-3"]
        browser.press("Home")

        browser.click("#n1")
        assert (seen(".node"), seen(".edge")) == (["n0", "n1", "n2"], ["e0-1", "e1-2"])
        figures = seen("#chosen tbody tr", "innerText")
        assert figures == [f"{ODD} -- b\t75%\t0%\t0%\t-0.50", "a -> b\t99%\t0%\t0%\t+0.05"]
        browser.press("Escape")
        assert (len(seen(".node")), seen("#chosen tr")) == (4, [])
        browser.press("Tab", "Enter")
        assert seen("[aria-pressed=true]") == seen(":focus") != ["n1"]
        assert seen("#chosen tbody tr") and not seen("#odd")

        methods = [event.get("method") for event in browser.events]
        assert methods.count("Network.requestWillBeSent") == 1
        assert not {"Runtime.exceptionThrown", "Log.entryAdded"}.intersection(methods)
