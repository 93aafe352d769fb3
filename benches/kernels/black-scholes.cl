// Prices European calls, with the logistic approximation to the normal distribution.
float normal_cdf(float x)
{
    return 1.0f / (1.0f + exp(-x * (1.5976f + 0.070566f * x * x)));
}

__kernel void black_scholes(__global float *calls, __global const float *prices,
                            __global const float *strikes, __global const float *years,
                            float rate, float volatility)
{
    size_t i = get_global_id(0);
    float s = prices[i], k = strikes[i], t = years[i];
    float spread = volatility * sqrt(t);
    float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    calls[i] = s * normal_cdf(d1) - k * exp(-rate * t) * normal_cdf(d1 - spread);
}
