import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import type { TestContext } from "node:test";

import { chromium } from "playwright-core";

/** Gives a function that opens a page as a new visitor. An error in any page fails the test. */
export async function startChromium(t: TestContext) {
  const browser = await chromium.launch({
    executablePath: execSync("command -v chromium").toString().trim(),
    args: ["--allow-loopback-in-peer-connection", "--disable-features=WebRtcHideLocalIpsWithMdns"],
  });
  const errors: Error[] = [];
  t.after(async () => {
    await browser.close();
    assert.deepEqual(errors, []);
  });
  return async (url: string) => {
    // Without these, Chromium gathers no candidate on loopback.
    const visitor = await browser.newContext({ permissions: ["camera", "microphone"] });
    visitor.setDefaultTimeout(120_000);
    const page = await visitor.newPage();
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(url);
    return page;
  };
}
