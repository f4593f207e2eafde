import { useLayoutEffect, useState } from "preact/hooks";

/**
 * A value that views can follow.
 * @template T
 */
export class Store {
  /** @type {Set<() => void>} */
  #followers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const follower of [...this.#followers]) follower();
  }

  /** @param {() => void} follower */
  follow(follower) {
    this.#followers.add(follower);
    return () => void this.#followers.delete(follower);
  }
}

/**
 * @template T
 * @param {Store<T>} store
 */
export function useStore(store) {
  const [, redraw] = useState(() => store.value);
  useLayoutEffect(() => {
    const catchUp = () => redraw(() => store.value);
    catchUp();
    return store.follow(catchUp);
  }, [store]);
  return store.value;
}
