// Runs Boost.Compute's algorithms beside the standard library's.
#define CL_TARGET_OPENCL_VERSION 300
#include <algorithm>
#include <boost/compute.hpp>
#include <cassert>
#include <numeric>
#include <random>

namespace compute = boost::compute;
using compute::lambda::_1;

template <typename T> std::vector<T> read(const compute::vector<T> &device)
{
    std::vector<T> host(device.size());
    compute::copy(device.begin(), device.end(), host.begin());
    return host;
}

int main()
{
    std::mt19937 random(1);
    std::vector<int> host(100003);
    std::generate(host.begin(), host.end(), [&] { return int(random() % 20001) - 10000; });
    compute::vector<int> device(host), other(host.size());

    int sum = 0;
    compute::reduce(device.begin(), device.end(), &sum);
    assert(sum == std::accumulate(host.begin(), host.end(), 0));
    assert(*compute::max_element(device.begin(), device.end()) == *std::max_element(host.begin(), host.end()));
    assert(compute::count_if(device.begin(), device.end(), _1 > 77) ==
           std::count_if(host.begin(), host.end(), [](int x) { return x > 77; }));

    std::vector<int> sums(host.size());
    std::partial_sum(host.begin(), host.end(), sums.begin());
    compute::inclusive_scan(device.begin(), device.end(), other.begin());
    assert(read(other) == sums);

    compute::transform(device.begin() + 5, device.end(), device.begin() + 5, _1 * 3 + 1);
    std::transform(host.begin() + 5, host.end(), host.begin() + 5, [](int x) { return x * 3 + 1; });
    assert(read(device) == host);

    compute::sort(device.begin(), device.end());
    std::sort(host.begin(), host.end());
    assert(read(device) == host);

    device.erase(compute::unique(device.begin(), device.end()), device.end());
    host.erase(std::unique(host.begin(), host.end()), host.end());
    compute::reverse(device.begin(), device.end());
    std::reverse(host.begin(), host.end());
    assert(read(device) == host);

    std::vector<float> floats(50001);
    std::generate(floats.begin(), floats.end(), [&] { return std::normal_distribution<float>()(random); });
    compute::vector<float> keys(floats);
    compute::stable_sort(keys.begin(), keys.end(), compute::greater<float>());
    std::sort(floats.rbegin(), floats.rend());
    assert(read(keys) == floats);
}
