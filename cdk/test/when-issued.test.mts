import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { App, Aspects, CfnCondition, CfnOutput, Fn, NestedStack, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { CfnTopic, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { CertificateRequest } from 'certwait-cdk';
import { Construct } from 'constructs';
import { newStack, only } from './templates.mts';

function newRequest(scope: Construct, id = 'Shop'): CertificateRequest {
  const request = new CertificateRequest(scope, id, { domainName: 'shop.customer.example' });
  request.parameter.overrideLogicalId(`${id}Arn`);
  return request;
}

function isSet(parameter: string): object {
  return { 'Fn::Not': [{ 'Fn::Equals': [{ Ref: parameter }, ''] }] };
}

/** A condition's expression, with the conditions that it names written out. */
function expand(stack: Stack, name?: string): unknown {
  assert.ok(name, 'there is a condition');
  const expression = Template.fromStack(stack).findConditions(name)[name];
  return JSON.parse(JSON.stringify(expression), (_, value: { Condition?: string }) =>
    value.Condition ? expand(stack, value.Condition) : value,
  );
}

function conditionOf(stack: Stack, type: string): unknown {
  return expand(stack, only(stack, type).Condition);
}

function conditionOfOutput(stack: Stack): unknown {
  return expand(stack, Template.fromStack(stack).findOutputs('Url').Url.Condition as string);
}

describe('whenIssued', () => {
  it('holds back what is under the construct, whenever it was added, and nothing else', () => {
    const stack = newStack();
    const live = new Construct(stack, 'Live');
    new Topic(live, 'Before');
    newRequest(stack).whenIssued(live);
    new Queue(new Construct(live, 'Deeper'), 'After');
    new CfnOutput(live, 'Url', { key: 'Url', value: 'up' });

    assert.deepEqual(conditionOf(stack, 'AWS::SNS::Topic'), isSet('ShopArn'));
    assert.deepEqual(conditionOf(stack, 'AWS::SQS::Queue'), isSet('ShopArn'));
    assert.deepEqual(conditionOfOutput(stack), isSet('ShopArn'));
    assert.equal(only(stack, 'Custom::CertificateRequest').Condition, undefined);
    assert.equal(only(stack, 'AWS::IAM::Role').Condition, undefined);
  });

  it('holds back what an aspect adds', () => {
    const stack = newStack();
    const live = new Construct(stack, 'Live');
    newRequest(stack).whenIssued(live);
    Aspects.of(stack).add({
      visit(node) {
        if (node === live) {
          new Topic(live, 'Added');
        }
      },
    });
    assert.deepEqual(conditionOf(stack, 'AWS::SNS::Topic'), isSet('ShopArn'));
  });

  it('keeps a condition that is there, even one set afterwards', () => {
    const stack = newStack();
    const live = new Construct(stack, 'Live');
    newRequest(stack).whenIssued(live);
    const expression = Fn.conditionEquals(Fn.ref('AWS::Region'), 'eu-west-1');
    const condition = new CfnCondition(stack, 'InIreland', { expression });
    new CfnTopic(live, 'Topic').cfnOptions.condition = condition;
    new CfnOutput(live, 'Url', { key: 'Url', value: 'up', condition });

    const both = { 'Fn::And': [{ 'Fn::Equals': [{ Ref: 'AWS::Region' }, 'eu-west-1'] }, isSet('ShopArn')] };
    assert.deepEqual(conditionOf(stack, 'AWS::SNS::Topic'), both);
    assert.deepEqual(conditionOfOutput(stack), both);
  });

  it('waits for each request once', () => {
    const stack = newStack();
    const live = new Construct(stack, 'Live');
    const topic = new Topic(live, 'Topic');
    const shop = newRequest(stack);
    shop.whenIssued(live);
    newRequest(stack, 'Blog').whenIssued(live);
    shop.whenIssued(topic);
    assert.deepEqual(conditionOf(stack, 'AWS::SNS::Topic'), { 'Fn::And': [isSet('ShopArn'), isSet('BlogArn')] });
  });

  it('uses the condition that the request exposes', () => {
    const stack = newStack();
    const request = newRequest(stack);
    request.issued.overrideLogicalId('Issued');
    request.whenIssued(new Topic(stack, 'Topic'));
    assert.equal(only(stack, 'AWS::SNS::Topic').Condition, 'Issued');
  });

  for (const target of ['nested', 'parent'] as const) {
    it(`holds back a nested stack as a whole, given the ${target} construct`, () => {
      const stack = newStack();
      const parent = new Construct(stack, 'Live');
      const nested = new NestedStack(parent, 'Nested');
      new Topic(nested, 'Topic');
      newRequest(stack).whenIssued({ nested, parent }[target]);
      assert.deepEqual(conditionOf(stack, 'AWS::CloudFormation::Stack'), isSet('ShopArn'));
      assert.equal(only(nested, 'AWS::SNS::Topic').Condition, undefined);
    });
  }

  it('passes the parameter down to a construct in a nested stack', () => {
    const stack = newStack();
    const nested = new NestedStack(stack, 'Nested');
    newRequest(stack).whenIssued(new Topic(nested, 'Topic'));
    const passed = Object.entries(only(stack, 'AWS::CloudFormation::Stack').Properties.Parameters as object);
    assert.deepEqual(passed[0][1], { Ref: 'ShopArn' });
    assert.deepEqual(conditionOf(nested, 'AWS::SNS::Topic'), isSet(passed[0][0]));
  });

  it('holds back a construct in the root for a nested request', () => {
    const stack = newStack();
    newRequest(new NestedStack(stack, 'Nested')).whenIssued(new Topic(stack, 'Topic'));
    assert.deepEqual(conditionOf(stack, 'AWS::SNS::Topic'), isSet('ShopArn'));
  });

  it('refuses to hold back the request or a part of it', () => {
    const stack = newStack();
    const request = newRequest(stack);
    for (const construct of [stack, request, request.resumeRole]) {
      assert.throws(() => {
        request.whenIssued(construct);
      }, /wait for itself/);
    }
  });

  it('refuses a stack that is not resumed', () => {
    const stack = newStack();
    const request = newRequest(stack);
    assert.throws(() => {
      request.whenIssued(new Stack(App.of(stack), 'Other'));
    }, /cannot hold back Other: certwait resumes only Test/);

    const live = new Construct(stack, 'Live');
    request.whenIssued(live);
    new Stack(live, 'Other');
    assert.throws(() => Template.fromStack(stack), /cannot hold back Test\/Live\/Other/);
  });
});
