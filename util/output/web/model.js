// Sums over the tree of stacks. Node 0 is the whole, and a node comes after its parent.
const nodeCount = data.parents.length + 1;
const parentOf = new Int32Array(nodeCount);
const frameOf = new Int32Array(nodeCount).fill(-1);
const firstChild = new Int32Array(nodeCount);
const nextSibling = new Int32Array(nodeCount);
parentOf.set(data.parents, 1);
frameOf.set(data.frames, 1);
for (let node = nodeCount - 1; node; node--) {
	nextSibling[node] = firstChild[parentOf[node]];
	firstChild[parentOf[node]] = node;
}

export const nameOf = (frame) => (frame < 0 ? "all" : data.names[frame]);
export const binaryOf = (frame) => data.binaries[data.homes[frame] ?? 0];
export const isFunction = (frame) => data.homes[frame] > 0;

// `thread` is -1 for all of them. `strip` ignores the range of time.
export function weigh(event, { thread, from, to }) {
	const self = new Float64Array(nodeCount);
	const strip = new Float64Array(data.slices);
	for (let cell = 0; cell < event.node.length; cell++) {
		if (thread >= 0 && event.thread[cell] !== thread) continue;
		const slice = event.slice[cell];
		strip[slice] += event.weight[cell];
		if (slice >= from && slice <= to) self[event.node[cell] + 1] += event.weight[cell];
	}
	const total = self.slice();
	for (let node = nodeCount - 1; node; node--) total[parentOf[node]] += total[node];
	return { self, total, strip };
}

// Visits each node that has weight, and then leaves it. Below a node that `enter` refuses, nothing is visited.
function walk(total, enter, leave) {
	const pending = [0];
	while (pending.length) {
		const node = pending.pop();
		if (node < 0) leave(-node);
		else if (!node || enter(node)) {
			if (node) pending.push(-node);
			for (let child = firstChild[node]; child; child = nextSibling[child]) if (total[child]) pending.push(child);
		}
	}
}

// Sums totals by `keyOf(node)`, where a negative key is none. A stack counts once for a key, however it recurses.
function totalsBy(total, keyOf) {
	const sums = new Float64Array(data.names.length);
	const open = new Int32Array(data.names.length);
	const enter = (node) => {
		const key = keyOf(node);
		if (key >= 0 && !open[key]++) sums[key] += total[node];
		return true;
	};
	walk(total, enter, (node) => keyOf(node) >= 0 && open[keyOf(node)]--);
	return sums;
}

export function byFunction({ self, total }) {
	const own = new Float64Array(data.names.length);
	for (let node = 1; node < nodeCount; node++) own[frameOf[node]] += self[node];
	return { self: own, total: totalsBy(total, (node) => frameOf[node]) };
}

export const callersOf = ({ total }, frame) =>
	totalsBy(total, (node) => (frameOf[node] === frame ? frameOf[parentOf[node]] : -1));
export const calleesOf = ({ total }, frame) =>
	totalsBy(total, (node) => (frameOf[parentOf[node]] === frame ? frameOf[node] : -1));

export function weightOfMatches({ total }, matches) {
	let sum = 0;
	const enter = (node) => {
		if (matches[frameOf[node]]) sum += total[node];
		return !matches[frameOf[node]];
	};
	walk(total, enter, () => {});
	return sum;
}

// A box of the flame graph. Its children are made when they are first drawn.
class Box {
	#children;

	constructor(parent, frame, weight, other, grow) {
		Object.assign(this, { parent, frame, weight, other, grow, depth: parent ? parent.depth + 1 : 0 });
	}

	get children() {
		this.#children ??= this.grow(this)
			.filter((box) => box.weight)
			.sort((a, b) => b.weight - a.weight || a.frame - b.frame);
		return this.#children;
	}
}

// `other` is the second side of a difference, or the same weights again.
export function uprightTree(shown, other, parent = null, node = 0) {
	return new Box(parent, frameOf[node], shown.total[node], other.total[node], (box) => {
		const children = [];
		for (let child = firstChild[node]; child; child = nextSibling[child])
			if (shown.total[child]) children.push(uprightTree(shown, other, box, child));
		return children;
	});
}

export function invertedTree(shown, other) {
	// `paths` holds pairs: the node where a stack ends, and the next one on the way to its root.
	function make(parent, frame, paths) {
		let weight = 0;
		let otherWeight = 0;
		for (let at = 0; at < paths.length; at += 2) {
			weight += shown.self[paths[at]];
			otherWeight += other.self[paths[at]];
		}
		return new Box(parent, frame, weight, otherWeight, (box) => {
			const groups = new Map();
			for (let at = 0; at < paths.length; at += 2) {
				const node = paths[at + 1];
				if (!node) continue;
				if (!groups.has(frameOf[node])) groups.set(frameOf[node], []);
				groups.get(frameOf[node]).push(paths[at], parentOf[node]);
			}
			return Array.from(groups, ([next, group]) => make(box, next, group));
		});
	}
	const ends = [];
	for (let node = 1; node < nodeCount; node++) if (shown.self[node] || other.self[node]) ends.push(node, node);
	return make(null, -1, ends);
}
