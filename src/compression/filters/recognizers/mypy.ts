import type { Recognizer } from "../recognizer.ts";

export const mypy: Recognizer = {
  signature: /Found \d+ errors? in \d+ files? \(|\S+\.pyi?:\d+: error: /,
  remove: {
    boilerplate: [/^\S+ note: See https:\/\/mypy\.\S+(?: for more info)?$/],
  },
};
