const hiddenPeriodMs = 8;
const longestPictureMs = 50;

/**
 * Calls `update` and then `draw` for each picture. A hidden tab gets no pictures, and its timers run
 * as seldom as once a minute, so a worker's timer then calls `update` alone. The tab keeps its place
 * and holds nobody up. Returns a function that stops the loop. Node has no pictures, so use a timer
 * there instead.
 */
export function runLoop(update: () => void, draw: () => void): () => void {
  let stopped = false;
  let lastPicture = -Infinity;
  let request = requestAnimationFrame(function picture() {
    request = requestAnimationFrame(picture);
    lastPicture = performance.now();
    update();
    if (!stopped) draw();
  });

  // It waits for our answer, so that ticks cannot pile up behind a busy page.
  const script = `onmessage = () => setTimeout(() => postMessage(0), ${String(hiddenPeriodMs)})`;
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const timer = new Worker(url);
  timer.onmessage = () => {
    timer.postMessage(0);
    if (performance.now() - lastPicture > longestPictureMs) update();
  };
  timer.postMessage(0);

  return () => {
    stopped = true;
    cancelAnimationFrame(request);
    timer.terminate();
    URL.revokeObjectURL(url);
  };
}
