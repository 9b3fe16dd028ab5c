/* Summaries of repeated measurements, and whether two sets of them differ. */
#pragma once
#include "base/vec.h"

typedef VEC(double) sample_vec;

/* With one sample, `deviation` and `margin` are NaN. */
struct summary {
	double mean, median, least, most;
	double deviation;
	double margin; /* half the width of the mean's confidence interval */
};

/* `alpha` is the accepted chance of being wrong, such as 0.05. There must be a sample. */
struct summary summarize(const sample_vec *samples, double alpha);

struct comparison {
	double change, low, high; /* percentages of the old value; not finite when that is 0 */
	double p_value;
	bool is_real;
};

/*
 * Yuen's test, which is Welch's on means without the top and bottom fifth, so that a few disturbed
 * runs neither hide a difference nor make one. Each side needs two samples.
 */
struct comparison compare_samples(const sample_vec *old, const sample_vec *new, double alpha);

/* The chance that Student's t lies further from 0 than `t`, and the inverse of that. */
double student_tails(double t, double degrees);
double student_critical(double alpha, double degrees);
