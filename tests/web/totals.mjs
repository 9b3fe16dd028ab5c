// usage: totals.mjs pprof|speedscope FILE: reads an export as its consumer does, and prints each function's own weight.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import Ajv from "ajv";
import { Profile } from "pprof-format";

const [format, file] = process.argv.slice(2);
const totals = {};
const add = (name, weight) => {
	totals[name] = (totals[name] ?? 0) + Number(weight);
};

if (format === "pprof") {
	const profile = Profile.decode(gunzipSync(readFileSync(file)));
	const find = (list, id) => list.find((each) => each.id === id);
	for (const sample of profile.sample) {
		const { name } = find(profile.function, find(profile.location, sample.locationId[0]).line[0].functionId);
		add(profile.stringTable.strings[name], sample.value.at(-1));
	}
} else {
	const read = (path) => JSON.parse(readFileSync(path, "utf8"));
	const document = read(file);
	const schema = read(new URL("node_modules/speedscope/dist/release/file-format-schema.json", import.meta.url));
	assert.ok(new Ajv({ strict: false }).validate(schema, document));
	for (const { samples, weights } of document.profiles) {
		for (const [at, stack] of samples.entries()) add(document.shared.frames[stack.at(-1)].name, weights[at]);
	}
}
console.log(JSON.stringify(totals));
