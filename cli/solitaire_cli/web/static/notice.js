// The bar that says that an answer is slow or has failed. It lies over the page, so that nothing moves.

import { byId } from "./dom.js";

const offers = new Set();

export const isNoticeShown = () => offers.size > 0;

// It resolves to whether the player wants another try. Aborting the signal takes the offer back.
export function offerRetry(words, signal) {
  return new Promise((resolve) => {
    const offer = {
      words,
      settle(wantsRetry) {
        offers.delete(offer);
        show();
        resolve(wantsRetry);
      },
    };
    offers.add(offer);
    signal?.addEventListener("abort", () => offer.settle(false));
    show();
  });
}

function show() {
  const notice = byId("notice");
  const parent = document.querySelector("dialog[open]") ?? document.body; // outside an open dialog it could not be pressed
  if (notice.parentElement !== parent) parent.append(notice);
  notice.hidden = !offers.size;
  byId("notice-words").textContent = [...offers].at(-1)?.words ?? "";
}

const settleAll = (wantsRetry) => [...offers].forEach((offer) => offer.settle(wantsRetry));

byId("notice-retry").addEventListener("click", () => settleAll(true));
byId("notice-dismiss").addEventListener("click", () => settleAll(false));
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", show);
