// Wraps a loader so that a slow answer is never shown over that of a later call.
export function latestOnly(load, show, fail) {
  let latest = 0;
  return async (...given) => {
    const turn = ++latest;
    try {
      const answer = await load(...given);
      if (turn === latest) await show(answer);
    } catch (error) {
      if (turn === latest) fail(error, ...given);
    }
  };
}
