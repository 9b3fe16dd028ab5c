#include "stat/statistics.h"

#include <math.h>

/* The regularized incomplete beta function, by Lentz's method on its continued fraction. */
static double beta_fraction(double a, double b, double x)
{
	const double tiny = 1e-300;
	double value = 1, c = 1, d = 0;
	for (int step = 1; step < 10000; step++) {
		const double m = floor(step / 2.0);
		const double term =
			step % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
				 : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
		d = 1 + term * d;
		d = 1 / (fabs(d) < tiny ? tiny : d);
		c = 1 + term / c;
		c = fabs(c) < tiny ? tiny : c;
		value *= c * d;
		if (fabs(c * d - 1) < 1e-14)
			break;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) /
	       (a * value);
}

double student_tails(double t, double degrees)
{
	const double a = degrees / 2, b = 0.5, x = degrees / (degrees + t * t);
	/* The fraction converges quickly on one side only. */
	return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x) : 1 - beta_fraction(b, a, 1 - x);
}

double student_critical(double alpha, double degrees)
{
	double low = 0, high = 1e12;
	for (int step = 0; step < 80; step++) {
		const double middle = (low + high) / 2;
		*(student_tails(middle, degrees) > alpha ? &low : &high) = middle;
	}
	return high;
}

DEFINE_ORDER(ascending, double)
{
	return ORDER(*a, *b);
}

static sample_vec sorted_copy(const sample_vec *samples)
{
	sample_vec sorted = { 0 };
	vec_append(&sorted, samples->at, samples->len);
	vec_sort(&sorted, ascending);
	return sorted;
}

static double mean_of(const double *values, size_t count)
{
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

static double squared_deviations(const sample_vec *samples)
{
	const double mean = mean_of(samples->at, samples->len);
	double sum = 0;
	vec_each(value, samples)
		sum += (*value - mean) * (*value - mean);
	return sum;
}

struct summary summarize(const sample_vec *samples, double alpha)
{
	AUTO(vec) sample_vec sorted = sorted_copy(samples);
	const size_t count = sorted.len;
	const double degrees = (double)count - 1;
	const double deviation =
		count > 1 ? sqrt(squared_deviations(&sorted) / degrees) : (double)NAN;
	return (struct summary){ .mean = mean_of(sorted.at, count),
				 .median = (sorted.at[count / 2] + sorted.at[(count - 1) / 2]) / 2,
				 .least = sorted.at[0],
				 .most = sorted.at[count - 1],
				 .deviation = deviation,
				 .margin = count > 1 ? student_critical(alpha, degrees) *
							       deviation / sqrt((double)count)
						     : (double)NAN };
}

struct trimmed {
	double mean, variance_of_mean, degrees;
};

static struct trimmed trim(const sample_vec *samples)
{
	AUTO(vec) sample_vec sorted = sorted_copy(samples);
	const size_t cut = sorted.len / 5, kept = sorted.len - 2 * cut;
	for (size_t i = 0; i < cut; i++) {
		sorted.at[i] = sorted.at[cut];
		sorted.at[sorted.len - 1 - i] = sorted.at[cut + kept - 1];
	}
	return (struct trimmed){ mean_of(sorted.at + cut, kept),
				 squared_deviations(&sorted) / (double)(kept * (kept - 1)),
				 (double)kept - 1 };
}

struct comparison compare_samples(const sample_vec *old, const sample_vec *new, double alpha)
{
	const struct trimmed a = trim(old), b = trim(new);
	const double difference = b.mean - a.mean,
		     variance = a.variance_of_mean + b.variance_of_mean;
	double p_value = fabs(difference) > 0 ? 0 : 1, margin = 0;
	if (variance > 0) {
		const double degrees = variance * variance /
				       (a.variance_of_mean * a.variance_of_mean / a.degrees +
					b.variance_of_mean * b.variance_of_mean / b.degrees);
		p_value = student_tails(difference / sqrt(variance), degrees);
		margin = student_critical(alpha, degrees) * sqrt(variance);
	}
	return (struct comparison){ 100 * difference / a.mean, 100 * (difference - margin) / a.mean,
				    100 * (difference + margin) / a.mean, p_value,
				    p_value < alpha };
}
