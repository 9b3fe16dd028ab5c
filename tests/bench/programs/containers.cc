// Ordinary work for the compiler.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>

template <typename Key> std::string summarize(const std::vector<Key> &keys)
{
	std::map<Key, std::vector<size_t>> places;
	std::unordered_map<Key, std::shared_ptr<std::set<size_t>>> groups;
	std::vector<Key> sorted(keys);
	std::ostringstream out;
	for (size_t i = 0; i < keys.size(); i++) {
		places[keys[i]].push_back(i);
		groups.emplace(keys[i], std::make_shared<std::set<size_t>>())
			.first->second->insert(i);
	}
	std::shuffle(sorted.begin(), sorted.end(), std::mt19937());
	std::stable_sort(sorted.begin(), sorted.end(), std::greater<Key>());
	for (const Key &key : sorted)
		out << key << ' ' << places[key].size() << ' ' << groups[key]->size() << '\n';
	return out.str();
}

int main()
{
	std::cout << summarize<int>({ 1, 2 }) << summarize<double>({ 1.5 })
		  << summarize<std::string>({ "a", "b" });
}
