# A short live study that needs no download: type a line of Bengali, or take a sample, and rate the reply.
# The questions are those of Das and Gambäck (2014). The preset `bengali` is their whole study.
slug: bengali-demo
title: কবিতার পরের লাইন · Bengali, live
language: bn
instructions: |
  বাংলায় কবিতার একটি লাইন লিখুন। কম্পিউটার তার সঙ্গে মিল দিয়ে পরের লাইনটি লিখবে।
  তারপর সেই লাইনের ছন্দ, ব্যাকরণ ও অর্থ বিচার করুন। এমন সহজ লাইন লিখুন, যার শেষে মিল দেওয়া যায়।

  Type a line of Bengali, or take one of the samples, and the computer answers with a rhyming line. Rate its rhythm,
  grammar and meaning from 1 (none) to 3 (good).
debrief: |
  ধন্যবাদ। উত্তরের লাইনগুলি কম্পিউটার লিখেছে। Thank you. Each reply was written by the computer while you waited.
primary: [poeticness, grammaticality, meaningfulness]
blocks:
  - trials: 3
    live:
      label: একটি লাইন লিখুন · Type a line of Bengali
      systems:
        - {generator: bengali, settings: {mode: best}}
      samples:
        - আকাশ জুড়ে মেঘ করেছে  # Clouds have covered the sky
        - সন্ধ্যা নামে নদীর তীরে  # Evening falls on the river bank
        - আজ সকালে বৃষ্টি পড়ে  # It rains this morning
        - স্বপ্ন দেখি জ্যোৎস্না রাতে  # I dream on a moonlit night
        - বসন্ত আজ এল বনে  # Spring came to the woods today
        - তোমার কথা মনে পড়ে  # I remember you
    questions:
      - id: poeticness
        type: scale
        label: উত্তরের লাইনটিতে ছন্দ আছে কি? · Rhythm
        min: 1
        max: 3
        labels: [ছন্দহীন, আংশিক ছন্দোময়, ছন্দোময়]  # not rhythmic, partially rhythmic, rhythmic
      - id: grammaticality
        type: scale
        label: উত্তরের লাইনটির ব্যাকরণ ঠিক আছে কি? · Grammar
        min: 1
        max: 3
        labels: [অশুদ্ধ, আংশিক শুদ্ধ, শুদ্ধ]  # not correct, partially correct, grammatically correct
      - id: meaningfulness
        type: scale
        label: উত্তরের লাইনটির অর্থ হয় কি? · Meaning
        min: 1
        max: 3
        labels: [অর্থহীন, আংশিক অর্থপূর্ণ, অর্থপূর্ণ]  # not meaningful, partially meaningful, meaningful
