import type { Rules } from "./rules.ts";

/** Plays the native game's sounds. A browser allows that only after a click or a key press. */
export class Speaker {
  muted = false;
  #context: AudioContext | undefined;
  readonly #sounds: AudioBuffer[];

  constructor(rules: Rules) {
    const { sounds, sampleRate } = rules.constants;
    this.#sounds = Array.from({ length: sounds }, (_, kind) => {
      const samples = rules.samples(kind);
      const sound = new AudioBuffer({ length: samples.length, sampleRate });
      sound.copyToChannel(samples, 0);
      return sound;
    });
    for (const gesture of ["pointerup", "keydown"]) {
      addEventListener(gesture, () => void (this.#context ??= new AudioContext()).resume());
    }
  }

  /** `kinds` has a bit for each sound. */
  play(kinds: number): void {
    const context = this.#context;
    if (context?.state !== "running" || this.muted || document.hidden) return;
    this.#sounds.forEach((buffer, kind) => {
      if (kinds & (1 << kind)) {
        const source = new AudioBufferSourceNode(context, { buffer });
        source.connect(context.destination);
        source.start();
      }
    });
  }
}
