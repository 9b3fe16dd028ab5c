/* The reference values are SciPy 1.10's. */
#include <math.h>

#include "stat/counting.h"
#include "tests/unit/unit.h"

static double before[] = { 10.2, 9.8, 10.1, 10.4, 9.9, 10.0, 17.5, 10.3, 9.7, 10.1 };
static double after[] = { 10.6, 10.9, 10.4, 10.7, 21.0, 10.5, 10.8 };

static void assert_near(double value, double expected)
{
	if (!(fabs(value - expected) <= 1e-8 * fabs(expected)))
		fail_msg("%.12g is not %.12g", value, expected);
}

TEST(critical_values_of_t)
{
	assert_near(student_critical(0.05, 1), 12.706204736432095);
	assert_near(student_critical(0.05, 2.5), 3.5746548420118773);
	assert_near(student_critical(0.05, 1000), 1.9623390808264074);
	assert_near(student_critical(0.001, 4), 8.610301581379899);
	assert_near(student_tails(0, 5), 1);
}

TEST(a_summary)
{
	const struct summary summary = summarize(&(sample_vec){ before, 10, 10 }, 0.05);
	assert_near(summary.median, 10.1);
	assert_near(summary.deviation, 2.364083096866286);
	assert_near(summary.mean - summary.margin, 9.10883683041096);
	assert_near(summary.mean + summary.margin, 12.491163169589042);
}

TEST(outliers_do_not_hide_a_difference)
{
	const struct comparison trimmed = compare_samples(&(sample_vec){ before, 10, 10 },
							  &(sample_vec){ after, 7, 7 }, 0.05);
	const struct comparison few =
		compare_samples(&(sample_vec){ before, 4, 4 }, &(sample_vec){ after, 3, 3 }, 0.05);
	assert_near(trimmed.p_value, 0.0015229454758805053);
	assert_near(trimmed.change, 100 * 0.6 / 10.1);
	assert_true(trimmed.is_real);
	assert_near(few.p_value, 0.05111991689204262);
	assert_false(few.is_real);
}

TEST(equal_sources_differ_no_more_often_than_alpha)
{
	uint64_t seed = 6;
	unsigned differences = 0;
	for (int trial = 0; trial < 2000; trial++) {
		double values[20];
		array_each(value, values)
			*value = 100 - log((double)(1 + random_below(&seed, 100000)) / 100000);
		differences += compare_samples(&(sample_vec){ values, 10, 10 },
					       &(sample_vec){ values + 10, 10, 10 }, 0.05)
				       .is_real;
	}
	assert_in_range(differences, 30, 110);
}

TEST(multiplexed_counts_are_scaled_and_idle_counters_are_not_zero)
{
	AUTO(counting) struct counting counting = { 0 };
	AUTO(series) struct series series = { 0 };
	struct tally tallies[] = { { 1000, 400, 100 }, { 0, 400, 0 } };
	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
		vec_push(&counting.metrics,
			 { { .name = must_strdup("cycles"), .unit = "" }, SOURCE_COUNTERS, 1, 1 });
	counting_start_series(&counting, &series);
	counting_add_run(&counting, &(tally_vec){ tallies, 2, 2 }, &series);
	assert_near(series.metrics.at[0].samples.at[0], 4000);
	assert_near(metric_running_percent(&series.metrics.at[0]), 25);
	assert_int_equal(series.metrics.at[1].state, METRIC_NOT_COUNTED);
}

RUN_TESTS(CASE(critical_values_of_t), CASE(a_summary), CASE(outliers_do_not_hide_a_difference),
	  CASE(equal_sources_differ_no_more_often_than_alpha),
	  CASE(multiplexed_counts_are_scaled_and_idle_counters_are_not_zero))
