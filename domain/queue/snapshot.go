package queue

// SnapshotFormat names the JSON form of a State. Change it whenever the same events would fold to other JSON,
// so that snapshots from an earlier release are ignored.
const SnapshotFormat = "queue/10"
