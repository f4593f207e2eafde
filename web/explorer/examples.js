/** @type {{title: string, query: string, variables?: object}[]} */
export const examples = [
  {
    title: "List the queues",
    query: `{
  queues(first: 20) {
    nodes {
      name
      repo
      target
      health
      depth
    }
    pageInfo { hasNextPage endCursor }
  }
}
`,
  },
  {
    title: "See who is in line",
    query: `query ($queue: String!) {
  queue(name: $queue) {
    line(first: 20) {
      nodes {
        position
        change
        title
        state
        explanation { summary waitsFor }
      }
    }
  }
}
`,
    variables: { queue: "app" },
  },
  {
    title: "Queue a change",
    query: `mutation ($input: EnqueueInput!) {
  enqueue(input: $input) {
    admissions {
      change
      outcome
      detail
      item { id state position }
    }
  }
}
`,
    variables: { input: { queue: "app", changes: ["my-branch"] } },
  },
  {
    title: "Follow one change",
    query: `query ($queue: String!, $change: String!) {
  queue(name: $queue) {
    item(id: $change) {
      state
      landedCommit
      candidate {
        commit
        evidence { check status url }
      }
      timeline {
        nodes { at event actor detail }
      }
    }
  }
}
`,
    variables: { queue: "app", change: "my-branch" },
  },
  {
    title: "Watch a queue",
    query: `subscription ($queue: String!) {
  train(queue: $queue) {
    events
    queue {
      operationalState
      line(first: 20) {
        nodes { change state }
      }
    }
  }
}
`,
    variables: { queue: "app" },
  },
  {
    title: "Watch events",
    query: `subscription {
  events(on: ["item", "queue"]) {
    event
    queue
    actor
    payload
    position
  }
}
`,
  },
];
