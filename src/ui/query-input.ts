import { Input } from "@mariozechner/pi-tui";
import { sanitizeLine } from "../utils/format.ts";

/** The single-line editor for a search or filter. Enter keeps its value and Escape clears it; both end the input. */
export class QueryInput {
  isActive = true;
  private readonly input = new Input();

  constructor(initialValue = "") {
    // Pasted, because `setValue` leaves the cursor at the start.
    this.input.handleInput(`\x1b[200~${sanitizeLine(initialValue)}\x1b[201~`);
    this.input.onSubmit = () => {
      this.isActive = false;
    };
    this.input.onEscape = () => {
      this.input.setValue("");
      this.isActive = false;
    };
  }

  get value(): string {
    return this.input.getValue();
  }

  handleInput(data: string): void {
    this.input.handleInput(data);
    // Pasted text can contain control characters.
    if (/\p{Cc}/u.test(this.value)) this.input.setValue(sanitizeLine(this.value));
  }

  /** Returns the value and the cursor, without a prompt or padding. */
  render(width: number): string {
    const [line = ""] = this.input.render(Math.max(4, width));
    return line.replace(/^.*?> /, "").trimEnd();
  }
}
