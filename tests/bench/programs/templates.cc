// Much debug info from little source.
#include <future>
#include <map>
#include <regex>
#include <sstream>
#include <unordered_map>

template <typename Text> static size_t count_words(const Text &text, const Text &pattern)
{
	using Matches = std::regex_iterator<typename Text::const_iterator>;
	const std::basic_regex<typename Text::value_type> word(pattern);
	std::map<Text, size_t> counts;
	for (Matches match(text.begin(), text.end(), word); match != Matches(); ++match)
		counts[match->str()]++;
	return counts.size();
}

size_t count_both(const std::string &narrow, const std::wstring &wide)
{
	auto later = std::async([&] { return count_words<std::wstring>(wide, L"\\w+"); });
	return count_words<std::string>(narrow, "\\w+") + later.get();
}
