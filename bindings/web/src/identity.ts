import { text, textFrom, wasm } from "./native.js";

/** A new identity, "rbsecret1-...". It is a secret. */
export function generateIdentity(): string {
  return textFrom((out, size) => wasm()._rollback_identity_generate(out, size));
}

/** The half of an identity that anyone may see. */
export function publicKeyOf(identity: string): string {
  return textFrom((out, size) =>
    wasm()._rollback_identity_get_public_key(text(identity), out, size),
  );
}

/**
 * An identity that this tab keeps across reloads, so that it gets its place in a match back. Where
 * the browser blocks storage, each call gives a new one. A duplicated tab starts with the identity
 * of the first, which a room refuses as `invalidKey`. `renew` then gives it its own.
 */
export function tabIdentity({ renew = false } = {}): string {
  const key = "rollback-identity";
  const fresh = generateIdentity();
  try {
    const identity = renew ? fresh : (sessionStorage.getItem(key) ?? fresh);
    sessionStorage.setItem(key, identity);
    return identity;
  } catch {
    return fresh;
  }
}
