package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// record is what a row is made from. The same record always gives the same row.
type record struct {
	index, revision int
}

// amount is in every row of every table, and changes with the revision, so its sum checks a load.
func (r record) amount() int { return (r.index*7919 + r.revision*104729) % 1_000_003 }

func (r record) random() *rand.Rand { return rand.New(rand.NewPCG(uint64(r.index), 1)) }

// shape appends a record's row as JSON.
type shape func(dst []byte, r record) []byte

var (
	words    = []string{"amber", "birch", "copper", "delta", "ember", "fjord", "granite", "harbor", "indigo", "juniper", "kestrel", "lagoon"}
	statuses = []string{"active", "pending", "shipped", "closed"}
	epoch    = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func instant(random *rand.Rand) string {
	return epoch.Add(time.Duration(random.IntN(365*86400)) * time.Second).Format(time.RFC3339)
}

// flat has 16 fields in about 360 bytes.
func flat(dst []byte, r record) []byte {
	return flatFields(fmt.Appendf(dst, `{"id":%d`, r.index+1), r)
}

func textKeyed(dst []byte, r record) []byte {
	key := rand.NewPCG(uint64(r.index), 2)
	return flatFields(fmt.Appendf(dst, `{"id":"%016x%016x"`, key.Uint64(), key.Uint64()), r)
}

func flatFields(dst []byte, r record) []byte {
	random := r.random()
	word := func() string { return pick(random, words) }
	return fmt.Appendf(dst, `,"amount":%d,"name":"%s %s","email":"%s%d@example.com","status":"%s","country":"%c%c",`+
		`"price":%d.%02d,"score":0.%06d,"quantity":%d,"customerId":%d,"isActive":%t,"verified":%t,`+
		`"createdAt":"%s","updatedAt":"%s","sku":"SKU-%08X","description":"%s %s %s %s %s"}`,
		r.amount(), word(), word(), word(), r.index, pick(random, statuses), 'A'+random.IntN(26), 'A'+random.IntN(26),
		random.IntN(1000), random.IntN(100), random.IntN(1e6), 1+random.IntN(20), random.IntN(1e6), random.IntN(2) == 0, random.IntN(4) > 0,
		instant(random), instant(random), random.Uint32(), word(), word(), word(), word(), word())
}

// listLength is the number of items in each of a nested row's lists.
const listLength = 2

func nested(dst []byte, r record) []byte {
	random := r.random()
	dst = fmt.Appendf(dst, `{"id":%d,"amount":%d,"createdAt":"%s","customer":{"name":"%s","address":{"city":"%s","zip":"%05d"}}`,
		r.index+1, r.amount(), instant(random), pick(random, words), pick(random, words), random.IntN(1e5))
	for _, list := range []string{"lines", "payments"} {
		dst = fmt.Appendf(dst, `,"%s":[`, list)
		for range listLength {
			dst = fmt.Appendf(dst, `{"amount":%d,"kind":"%s","price":%d.%02d},`, r.amount(), pick(random, words), random.IntN(1000), random.IntN(100))
		}
		dst[len(dst)-1] = ']'
	}
	return append(dst, '}')
}

func wide(dst []byte, r record) []byte {
	columns := make([]int, 298)
	for i := range columns {
		columns[i] = i
	}
	return numbered(dst, r, columns)
}

// sparse has 14 of 60 optional fields, in any order.
func sparse(dst []byte, r record) []byte {
	return numbered(dst, r, r.random().Perm(60)[:14])
}

// numbered writes fields whose type follows from their number.
func numbered(dst []byte, r record, columns []int) []byte {
	random := r.random()
	dst = fmt.Appendf(dst, `{"id":%d,"amount":%d`, r.index+1, r.amount())
	for _, column := range columns {
		dst = fmt.Appendf(dst, `,"field%d":`, column)
		switch column % 4 {
		case 0:
			dst = strconv.AppendInt(dst, random.Int64N(1e6), 10)
		case 1:
			dst = strconv.AppendQuote(dst, pick(random, words))
		case 2:
			dst = fmt.Appendf(dst, "%d.%02d", random.IntN(1000), random.IntN(100))
		default:
			dst = strconv.AppendBool(dst, random.IntN(2) == 0)
		}
	}
	return append(dst, '}')
}
