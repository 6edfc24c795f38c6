// Puts questions to the coach one at a time, remembers the answers, and cancels a question that has gone stale.

import { gamePath, think } from "./api.js";

const MOST_REMEMBERED = 2000;
const keyOf = ({ action, revision, moves = [] }) => `${action} ${revision} ${moves}`;

export class Questions {
  // A question is {name, action, revision, ...the rest of its request}.
  constructor(onAnswer) {
    this.onAnswer = onAnswer;
    this.answers = new Map();
    this.failed = new Set();
    this.asking = null;
  }

  answerTo(question) {
    return this.answers.get(keyOf(question));
  }

  // The questions that matter now, the most urgent first.
  want(questions) {
    const open = questions.filter((question) => !this.answerTo(question) && !this.failed.has(keyOf(question)));
    if (open.some((question) => keyOf(question) === this.asking?.key)) return;
    this.asking?.controller.abort();
    this.asking = null;
    if (open.length) this.put(open[0]);
  }

  allowRetries() {
    this.failed.clear();
  }

  async put(question) {
    const key = keyOf(question);
    const controller = new AbortController();
    this.asking = { key, controller };
    try {
      const answer = await think(gamePath(question.name, question.action), question, { signal: controller.signal });
      if (this.answers.size > MOST_REMEMBERED) this.answers.clear();
      this.answers.set(key, answer);
    } catch {
      if (controller.signal.aborted) return;
      this.failed.add(key);
    }
    if (this.asking?.controller === controller) this.asking = null;
    this.onAnswer();
  }
}
