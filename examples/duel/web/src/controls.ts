import type { Button } from "./rules.ts";

// The native game's. Keys are named by their places, and a gamepad has the standard mapping.
const bindings: Record<Button, { keys: string[]; gamepad: number }> = {
  left: { keys: ["KeyA", "ArrowLeft"], gamepad: 14 },
  right: { keys: ["KeyD", "ArrowRight"], gamepad: 15 },
  down: { keys: ["KeyS", "ArrowDown"], gamepad: 13 },
  up: { keys: ["KeyW", "ArrowUp"], gamepad: 12 },
  punch: { keys: ["KeyF", "Comma"], gamepad: 0 },
  sweep: { keys: ["KeyG", "Period"], gamepad: 2 },
  fireball: { keys: ["KeyH", "Slash"], gamepad: 1 },
  guard: { keys: ["Space", "KeyM"], gamepad: 5 },
};
const names = Object.keys(bindings) as Button[];
const gamepadStart = 9;
const stickThreshold = 0.4;

// Some browsers offer gamepads only to a secure page.
function gamepads(): Gamepad[] {
  return "getGamepads" in navigator ? navigator.getGamepads().filter((pad) => pad !== null) : [];
}

/** The keyboard, gamepads and the buttons on the screen, as one set of buttons. */
export class Controls {
  /** While it is false, keys do what they usually do in a page. */
  playing = false;
  readonly #bits: Record<Button, number>;
  readonly #held = new Map<string | number, number>(); // By key, or by finger.
  readonly #onScreen = new Map<Element, number>();
  #tapped = 0;
  #startWasHeld = false;

  constructor(bits: Record<Button, number>, pad: HTMLElement) {
    this.#bits = bits;
    for (const element of pad.querySelectorAll<HTMLElement>("[data-button]")) {
      const buttons = (element.dataset.button ?? "").split(" ") as Button[];
      this.#onScreen.set(
        element,
        buttons.reduce((sum, name) => sum | bits[name], 0),
      );
    }
    addEventListener("keydown", (event) => {
      const name = names.find((button) => bindings[button].keys.includes(event.code));
      if (name && this.playing && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        this.#hold(event.code, bits[name]);
      }
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    // No release arrives once the page has lost the focus.
    addEventListener("blur", () => {
      this.#held.clear();
    });

    // A thumb may slide from one button to the next.
    pad.onpointerdown = pad.onpointermove = ({ pointerId, buttons, clientX, clientY }) => {
      const under = document.elementFromPoint(clientX, clientY)?.closest("[data-button]");
      this.#hold(pointerId, under && buttons !== 0 ? (this.#onScreen.get(under) ?? 0) : 0);
    };
    pad.onpointerup =
      pad.onpointercancel =
      pad.onpointerleave =
        ({ pointerId }) => this.#held.delete(pointerId);
    pad.oncontextmenu = () => false;
  }

  /** What is held, and what was tapped since forgetTaps(). */
  buttons(): number {
    let buttons = this.#tapped;
    for (const bit of this.#held.values()) buttons |= bit;
    for (const pad of gamepads()) {
      const [x = 0, y = 0] = pad.axes;
      const lean: Partial<Record<Button, number>> = { left: -x, right: x, up: -y, down: y };
      for (const name of names) {
        if (pad.buttons[bindings[name].gamepad]?.pressed || (lean[name] ?? 0) > stickThreshold) {
          buttons |= this.#bits[name];
        }
      }
    }
    return buttons;
  }

  /** Call it once a frame has taken the buttons, so that a short tap or a stall loses none. */
  forgetTaps(): void {
    this.#tapped = 0;
  }

  /** Whether a gamepad's Start has gone down since the last call. */
  takeStart(): boolean {
    const wasHeld = this.#startWasHeld;
    this.#startWasHeld = gamepads().some((pad) => pad.buttons[gamepadStart]?.pressed);
    return this.#startWasHeld && !wasHeld;
  }

  /** Lights the buttons on the screen. */
  draw(): void {
    if (!this.playing) this.forgetTaps();
    const buttons = this.buttons();
    for (const [element, bit] of this.#onScreen)
      element.classList.toggle("held", (buttons & bit) === bit);
  }

  #hold(source: string | number, bit: number): void {
    if (this.#held.get(source) !== bit) this.#tapped |= bit;
    this.#held.set(source, bit);
  }
}
