// SYCL's main features, each with a checked result. The argument names the check to run.

#include <sycl/sycl.hpp>

#include <cmath>
#include <iostream>
#include <map>
#include <numeric>
#include <vector>

using namespace sycl;

static constexpr size_t COUNT = 1024, GROUP = 64;

static void expect(bool holds, const std::string &what) {
    if (!holds) throw std::runtime_error("wrong result: " + what);
}

static std::vector<int> counting() {
    std::vector<int> values(COUNT);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

static void buffers(queue &q) {
    std::vector<int> in = counting();
    std::vector<float> out(COUNT);
    {
        buffer<int, 2> from(in.data(), {32, 32});
        buffer<float, 2> to(out.data(), {32, 32});
        q.submit([&](handler &h) {
            accessor a(from, h, read_only);
            accessor b(to, h, write_only, no_init);
            h.parallel_for(range<2>(32, 32), [=](id<2> i) { b[i[1]][i[0]] = sycl::sqrt(float(a[i])) + sycl::cos(0.5f * i[1]); });
        });
    }
    for (size_t i = 0; i < COUNT; i++)
        expect(std::fabs(out[i % 32 * 32 + i / 32] - std::sqrt(i) - std::cos(0.5 * (i % 32))) < 1e-3, "transposed roots");
}

static void local_memory(queue &q) {
    std::vector<int> values = counting();
    {
        buffer data(values);
        q.submit([&](handler &h) {
            accessor a(data, h);
            local_accessor<int> tile(GROUP, h);
            h.parallel_for(nd_range<1>(COUNT, GROUP), [=](nd_item<1> item) {
                tile[item.get_local_id(0)] = a[item.get_global_id()];
                group_barrier(item.get_group());
                a[item.get_global_id()] = tile[GROUP - 1 - item.get_local_id(0)];
            });
        });
    }
    for (size_t i = 0; i < COUNT; i++) expect(values[i] == int(i ^ (GROUP - 1)), "reversed tiles");
}

static void groups(queue &q) {
    struct Seen { int size, total, before, first, neighbour, group_total, group_before; };
    Seen *seen = malloc_shared<Seen>(COUNT, q);
    q.parallel_for(nd_range<1>(COUNT, GROUP), [=](nd_item<1> item) {
        sub_group lanes = item.get_sub_group();
        int lane = lanes.get_local_linear_id(), own = item.get_local_linear_id();
        seen[item.get_global_id(0)] = {
            int(lanes.get_local_linear_range()),
            reduce_over_group(lanes, 1, plus<>()),
            exclusive_scan_over_group(lanes, 1, plus<>()) - lane,
            group_broadcast(lanes, lane + 7),
            permute_group_by_xor(lanes, lane, 1) ^ lane,
            reduce_over_group(item.get_group(), own, maximum<>()),
            inclusive_scan_over_group(item.get_group(), own, plus<>()),
        };
    }).wait();
    for (size_t i = 0; i < COUNT; i++) {
        Seen s = seen[i];
        int own = i % GROUP;
        expect(s.total == s.size && s.before == 0 && s.first == 7 && s.neighbour == 1, "sub-group");
        expect(s.group_total == GROUP - 1 && s.group_before == own * (own + 1) / 2, "work-group");
    }
    free(seen, q);
}

static void reductions(queue &q) {
    int sum = 0;
    float greatest = 0;
    {
        buffer<int> sums(&sum, 1);
        buffer<float> greatests(&greatest, 1);
        q.submit([&](handler &h) {
            h.parallel_for(range<1>(COUNT), reduction(sums, h, plus<>()), [=](id<1> i, auto &total) { total += int(i); });
        });
        q.submit([&](handler &h) {
            h.parallel_for(nd_range<1>(COUNT, GROUP), reduction(greatests, h, maximum<>()),
                           [=](nd_item<1> item, auto &most) { most.combine(item.get_global_id(0) % 300); });
        });
    }
    expect(sum == COUNT * (COUNT - 1) / 2 && greatest == 299, "sum and maximum");
}

template <class T> using atomic_in_device = atomic_ref<T, memory_order::relaxed, memory_scope::device>;

static void atomics(queue &q) {
    struct Totals { int count; unsigned long wide; float halves; int least; };
    Totals *totals = malloc_shared<Totals>(1, q);
    *totals = {};
    q.parallel_for(COUNT, [=](id<1> i) {
        atomic_in_device<int>(totals->count)++;
        atomic_in_device<unsigned long>(totals->wide) += 1ul << 33;
        atomic_in_device<float>(totals->halves) += 0.5f;
        atomic_in_device<int>(totals->least).fetch_min(-int(i));
    }).wait();
    expect(totals->count == COUNT && totals->wide == COUNT << 33, "integer sums");
    expect(totals->halves == COUNT / 2 && totals->least == 1 - int(COUNT), "float sum and minimum");
    free(totals, q);
}

static void shared_memory(queue &q) {
    struct Node { Node *next; int value; };
    Node *list = malloc_shared<Node>(8, q);
    for (int i = 0; i < 8; i++) list[i] = {i < 7 ? list + i + 1 : nullptr, i};
    int *on_device = malloc_device<int>(COUNT, q), *on_host = malloc_host<int>(COUNT, q);
    std::vector<int> values = counting();
    event copied = q.copy(values.data(), on_device, COUNT), filled = q.fill(on_host, 1000, COUNT);
    q.parallel_for(range<1>(COUNT), {copied, filled}, [=](id<1> i) {
        for (Node *node = list; node; node = node->next) on_device[i] += node->value;
        on_host[i] += on_device[i];
    }).wait();
    q.copy(on_device, values.data(), COUNT).wait();
    for (size_t i = 0; i < COUNT; i++) expect(values[i] == int(i) + 28 && on_host[i] == int(i) + 1028, "list sum");
    for (void *allocation : {(void *)list, (void *)on_device, (void *)on_host}) free(allocation, q);
}

struct Line { float slope; int offset; };
constexpr specialization_id<int> FACTOR(1);
constexpr specialization_id<Line> LINE(Line{0, 0});
class Scaled;
class OnLine;
class Plain;

static void bundles(queue &q) {
    std::vector<kernel_id> ids = {get_kernel_id<Scaled>(), get_kernel_id<OnLine>(), get_kernel_id<Plain>()};
    auto input = get_kernel_bundle<bundle_state::input>(q.get_context(), ids);
    input.set_specialization_constant<FACTOR>(6);
    input.set_specialization_constant<LINE>({2.5f, 4});
    auto bundle = build(input);
    int *out = malloc_shared<int>(3, q);
    auto submit = [&](auto launch) {
        q.submit([&](handler &h) {
            h.use_kernel_bundle(bundle);
            launch(h);
        }).wait();
    };
    submit([&](handler &h) {
        h.single_task<Scaled>([=](kernel_handler k) { out[0] = 7 * k.get_specialization_constant<FACTOR>(); });
    });
    submit([&](handler &h) {
        h.single_task<OnLine>([=](kernel_handler k) {
            Line line = k.get_specialization_constant<LINE>();
            out[1] = line.slope * 10 + line.offset;
        });
    });
    submit([&](handler &h) { h.single_task<Plain>([=] { out[2] = 3; }); });
    expect(out[0] == 42 && out[1] == 29 && out[2] == 3, "specialized kernels");
    free(out, q);
}

int main(int, char **arguments) {
    std::map<std::string, void (*)(queue &)> checks = {
        {"buffers", buffers}, {"local_memory", local_memory}, {"groups", groups}, {"reductions", reductions},
        {"atomics", atomics}, {"shared_memory", shared_memory}, {"bundles", bundles},
    };
    queue q;
    expect(q.get_device().get_platform().get_info<info::platform::name>() == "vulcl", "the platform");
    checks.at(arguments[1])(q);
}
