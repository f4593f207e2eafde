/** @import { RunOutput } from "../api/types.js" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { loaded, panel } from "./layout.js";

/** @typedef {(part: {check: string, offset: number, last: number | null}, signal: AbortSignal) => Promise<RunOutput[] | undefined>} ReadOutput */

const tailLength = 128 << 10;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's escape sequences.
const terminalCodes = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g;

/**
 * Keeps of each line what a terminal would end up showing, without its colours.
 * @param {string} output
 */
function plain(output) {
  const lines = output.replace(terminalCodes, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/**
 * Follows a check's output while it runs.
 * @param {{run: {check: string, attempt: number, status: string}, read: ReadOutput}} props
 */
export function Output({ run, read }) {
  const [whole, setWhole] = useState(false);
  const kept = useRef({ text: "", offset: 0, cut: false });
  const running = run.status === "RUNNING" || run.status === "PENDING";
  const readMore = async (/** @type {AbortSignal} */ signal) => {
    const { text, offset, cut } = kept.current;
    const runs = await read({ check: run.check, offset, last: whole ? null : tailLength }, signal);
    signal.throwIfAborted();
    const output = runs?.find(({ check, attempt }) => check === run.check && attempt === run.attempt)?.output ?? { text: "", nextOffset: offset };
    const tooLong = !whole && output.nextOffset > tailLength;
    kept.current = { text: (text + output.text).slice(tooLong ? -tailLength : 0), offset: output.nextOffset, cut: cut || tooLong };
    return plain(kept.current.text);
  };
  // A check's last lines may be stored just after its result, so a finished one is still looked at now and then.
  const answer = useAnswer(readMore, `${whole} ${run.status}`, { idleMs: running ? 500 : 15_000, paceMs: 500 });

  const screen = useRef(/** @type {HTMLElement | null} */ (null));
  const following = useRef(true);
  useLayoutEffect(() => {
    if (screen.current && following.current) screen.current.scrollTop = screen.current.scrollHeight;
  }, [answer.data]);
  const onScroll = (/** @type {{currentTarget: HTMLElement}} */ { currentTarget: box }) => {
    following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 24;
  };
  const showAll = () => {
    kept.current = { text: "", offset: 0, cut: false };
    setWhole(true);
  };
  const tools = kept.current.cut && html`<button class="small" onClick=${showAll}>Show from the start</button>`;
  const nothing = running ? "Nothing has been printed yet." : "Nothing was printed.";
  return panel(
    { id: "output", title: `Output of ${run.check}`, note: running ? "Following as it runs" : `Attempt ${run.attempt}`, tools },
    loaded(answer, (text) => html`<pre class="screen" ref=${screen} tabindex="0" onScroll=${onScroll}>${text || nothing}</pre>`),
  );
}
