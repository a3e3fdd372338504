import { expect, test } from "vitest";
import { HistoryView } from "../../../src/inspector/history/view.ts";

const THEME = { fg: (_color, text) => text, bg: (_color, text) => text };

test("a new query aborts the previous search, whose late result is ignored", async () => {
  const searches = [];
  const view = new HistoryView((_query, signal) => {
    searches.push({ signal, ...Promise.withResolvers() });
    return searches.at(-1).promise;
  }, THEME);
  const firstSearch = view.setQuery("a");
  void view.setQuery("ab");
  const selectedRow = view.waitForSelectedRow();
  searches[1].resolve([{ id: "second" }]);
  searches[0].resolve([{ id: "first" }]);
  await firstSearch;
  expect(searches.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  expect(await selectedRow).toEqual({ id: "second" });
});

test("a refused query displays its cause", async () => {
  const view = new HistoryView(() => Promise.reject(new Error("query is too long")), THEME);
  await view.setQuery("abc");
  expect(view.render(40, 5)).toEqual(["Search: abc", "query is too long"]);
});
