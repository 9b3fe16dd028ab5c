public class Hot {
	static long churn(long seed) {
		for (int round = 0; round < 100000; round++)
			seed = seed * 31 + (seed >> 7) % 1001;
		return seed;
	}

	public static void main(String[] arguments) {
		long seed = 1;
		for (long end = System.nanoTime() + 700000000L; System.nanoTime() < end;)
			seed = churn(seed);
		System.out.println(seed);
	}
}
